"""The peer for starts: QEMU boots kitbox's kernel straight into BusyBox, with no disk,
in a machine of the default size."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

ANSWER = b"first-command-ran"
TRIES = 3


class BareQemu:
    def __init__(self, kernel: Path, directory: Path) -> None:
        shutil.copy("/bin/busybox", directory / "sh")
        initramfs = directory / "initramfs"
        initramfs.write_bytes(subprocess.run(
            ["cpio", "--create", "--quiet", "--format=newc"], input=b"sh\n", cwd=directory,
            check=True, capture_output=True).stdout)
        # Without this hint an emulated boot is slower, and now and then hangs.
        megahertz = re.findall(r"cpu MHz\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())[0]
        self.argv = [
            "qemu-system-x86_64", "-machine", "microvm", "-accel", "tcg", "-m", "4G",
            "-cpu", "max,-erms,-fsrm", "-smp", str(os.cpu_count()), "-nodefaults", "-no-reboot",
            "-display", "none", "-serial", "stdio", "-kernel", str(kernel),
            "-initrd", str(initramfs), "-append",
            f"console=ttyS0 quiet panic=-1 reboot=t tsc_early_khz={float(megahertz) * 1000:.0f} "
            f'rdinit=/sh -- -c "echo {ANSWER.decode()}; read line"']

    def boot_ms(self) -> float:
        """From starting QEMU to the output of the guest's first command. A boot that fails, as
        one in some dozens does, is shown and not counted."""
        for _ in range(TRIES):
            start = time.perf_counter()
            console = b""
            with subprocess.Popen(self.argv, stdin=subprocess.DEVNULL,
                                  stdout=subprocess.PIPE) as qemu:
                assert qemu.stdout
                for line in qemu.stdout:
                    if line.strip() == ANSWER:
                        taken = time.perf_counter() - start
                        qemu.kill()
                        return taken * 1000
                    console += line
            print("A bare boot failed:", console.decode(errors="replace"), file=sys.stderr)
        raise RuntimeError("the bare guest ran no command")
