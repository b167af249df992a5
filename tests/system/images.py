"""Small root file systems from the host's own programs, and a cache that a test may empty."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

APPLETS = "sh cat echo env grep id ln ls mkdir printenv pwd rm sleep stat touch wget".split()


def entry(kind, **fields):
    """For registry.layer(): anything but a file with content."""
    info = tarfile.TarInfo()
    info.type, info.mode = kind, 0o755
    for name, value in fields.items():
        setattr(info, name, value)
    return info


def busybox():
    """The files of an image with no bash, no accounts and no CA bundle."""
    return {"bin/busybox": (Path("/bin/busybox").read_bytes(), 0o755)} | {
        f"bin/{name}": entry(tarfile.SYMTYPE, linkname="busybox") for name in APPLETS}


def programs(*names):
    """The host's programs in /bin, with their libraries."""
    files = {}
    for name in names:
        path = shutil.which(name)
        files[f"bin/{name}"] = (Path(path).read_bytes(), 0o755)
        listing = subprocess.run(["ldd", path], check=True, capture_output=True, text=True).stdout
        for library in re.findall(r"/(\S+) \(0x", listing):
            files[library] = (Path("/", library).read_bytes(), 0o755)
    return files


def own_cache(kb):
    """Gives `kb` a cache of its own, with links to the kernel and images of the user's.

    scripts/test has made them. With no mirror, no test can make one that is missing.
    """
    kb.env["KITBOX_MIRROR"] = "none"
    made = Path(kb.json("setup")["shell"]).parents[1]
    cache = kb.root / "cache"
    (cache / "images").mkdir(parents=True)
    for directory in made.glob("*-" + "[0-9a-f]" * 16):
        (cache / "images" / directory.name).symlink_to(directory)
    kb.env["KITBOX_CACHE"] = str(cache)
    return cache


def tool(kb, *argv):
    """Runs skopeo or buildah, whose storage is in the scratch directory, and gives its stdout."""
    config = kb.root / "storage.conf"
    config.write_text(f'[storage]\ndriver = "vfs"\ngraphroot = "{kb.root}/storage"\n'
                      f'runroot = "{kb.root}/storage-run"\n')
    Path(kb.env["REGISTRY_AUTH_FILE"]).write_text("{}")
    # skopeo gives root the files of an archive, which an ordinary user may not.
    if os.geteuid() != 0 and any(str(word).startswith("oci-archive:") for word in argv[:-1]):
        argv = ("unshare", "--map-root-user", *argv)
    result = subprocess.run([str(word) for word in argv], cwd=kb.work, capture_output=True,
                            text=True, env=kb.env | {"CONTAINERS_STORAGE_CONF": str(config)})
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
