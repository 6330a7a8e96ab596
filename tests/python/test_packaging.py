"""Each way to install the package gives one that works outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from conftest import ROOT

USE = """
import importlib.resources, isotrope
with isotrope.LocalServer() as client:
    docs = client.collection("docs")
    docs.upsert(["a", "b"], [[1, 0], [0, 1]])
    assert docs.search([0.1, 1]).ids == ["b", "a"]
for name in ("py.typed", "v1/types_pb2.pyi"):
    assert importlib.resources.files(isotrope).joinpath(name).is_file()
"""


def run(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What Git would commit of the package, so without generated stubs."""
    folder = tmp_path_factory.mktemp("repository")
    for part in ("client/python", "proto"):
        shutil.copytree(ROOT / part, folder / part)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder]
    for command in ("init -q", "add .", "commit -q --no-gpg-sign -m test", "clean -qfdx"):
        run(*git, *command.split())
    assert not (folder / "client/python/src/isotrope/v1").exists()
    return folder


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_it_installs(repository, tmp_path, kind):
    python = tmp_path / "env/bin/python"
    run("uv", "venv", "-q", "--python", sys.executable, tmp_path / "env")
    install = ["uv", "pip", "install", "-q", "--python", python]
    if kind == "git":
        # uv links the dependencies in far sooner than pip would unpack them.
        run(*install, "--requirement", repository / "client/python/pyproject.toml")
        url = f"git+file://{repository}#subdirectory=client/python"
        run(sys.executable, "-m", "pip", "--python", python, "install", "-q", url)
    else:
        run(
            "uv",
            "build",
            "-q",
            f"--{kind}",
            "--python",
            python,
            "-o",
            tmp_path,
            repository / "client/python",
        )
        run(*install, *tmp_path.glob("isotrope-*"))
    run(python, "-I", "-c", USE, cwd=tmp_path)
