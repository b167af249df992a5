"""The peer for starts: QEMU boots kitbox's kernel straight into BusyBox, with no disk,
in a machine of the default size."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

ANSWER = b"first-command-ran"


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
        """From starting QEMU to the output of the guest's first command."""
        start = time.perf_counter()
        with subprocess.Popen(self.argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as qemu:
            assert qemu.stdout
            answered = any(line.strip() == ANSWER for line in qemu.stdout)
            taken = time.perf_counter() - start
            qemu.kill()
        if not answered:
            raise RuntimeError("the bare guest ran no command")
        return taken * 1000
