"""Reads files by path, many to a call."""

from typing import Any

from activities.github import documents
from activities.github.client import RepositoryClient
from activities.github.shapes import entries, text_of
from domain.facts import Blob
from domain.repository.files import SKILL_FOLDER, VERIFY_GUIDES
from domain.repository.verification import Verification, parse_verification

_BLOBS_A_CALL = 100


async def read_blobs(github: RepositoryClient, revision: str, paths: list[str]) -> dict[str, Blob]:
    """Those of the files that exist."""
    blobs: dict[str, Blob] = {}
    for start in range(0, len(paths), _BLOBS_A_CALL):
        batch = {f"blob{index}": path for index, path in enumerate(paths[start : start + _BLOBS_A_CALL])}
        expressions: dict[str, Any] = {name: f"{revision}:{path}" for name, path in batch.items()}
        found = (await github.query(documents.blobs(len(batch)), **expressions))["repository"]
        blobs |= {
            path: Blob(found[name]["oid"], text_of(found[name]))
            for name, path in batch.items()
            if found[name]
        }
    return blobs


async def read_verification(github: RepositoryClient) -> Verification:
    found = (await github.query(documents.SKILLS))["repository"]
    guides = {
        path: text_of(blob) for index, path in enumerate(VERIFY_GUIDES) if (blob := found[f"file{index}"])
    }
    paths = [
        f"{SKILL_FOLDER}/{each['name']}/SKILL.md"
        for each in entries(found["skills"])
        if each["type"] == "tree"
    ]
    skills = await read_blobs(github, "HEAD", paths)
    return parse_verification(guides | {path: blob.text for path, blob in skills.items()})
