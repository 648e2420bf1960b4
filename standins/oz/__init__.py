"""A loopback stand-in for the Oz API, as strict as its SDK documents it."""
