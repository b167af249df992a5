# shellcheck shell=bash
# The guest kernel: Debian's cloud kernel, unpacked and never installed.

# What kitbox-init loads before it has a root filesystem. Dependencies are added for you.
boot_modules=(virtio_mmio virtio_blk virtio_balloon squashfs overlay
	nft_chain_nat nft_nat nft_fib_ipv4 nft_reject_ipv4 tcp_diag)

bootstrap --mode=chrootless --skip=check/chrootless --variant=extract \
	--include=linux-image-cloud-amd64
vmlinuz=$(echo "${root:?}"/boot/vmlinuz-*)
version=${vmlinuz##*/vmlinuz-}
echo "$version" >version

# header OFFSET SIZE: a number in the x86 boot header.
header() {
	od --address-radix=n --skip-bytes="$1" --read-bytes="$2" --format="u$2" "$vmlinuz"
}

# The ELF is the payload after the set-up sectors, less the four bytes that give its size.
echo "Unpacking Linux $version"
start=$((($(header 0x1f1 1) + 1) * 512 + $(header 0x248 4)))
size=$(($(header 0x24c 4) - 4))
dd if="$vmlinuz" iflag=skip_bytes,count_bytes skip=$start count=$size bs=1M status=none |
	zstd --decompress --quiet >vmlinux

ln -sfT usr/lib "$root/lib"
depmod --config /dev/null --basedir "$root" "$version"
pack modules.sqfs ./usr/lib/modules

mkdir "$TMPDIR/modules"
modprobe --config /dev/null --dirname "$root" --set-version "$version" --show-depends \
	--all "${boot_modules[@]}" |
	awk '$1 == "insmod" && !seen[$2]++ { printf "%02d %s\n", ++count, $2 }' |
	while read -r number file; do
		xz --decompress --stdout "$file" >"$TMPDIR/modules/$number-$(basename "$file" .xz)"
	done
(cd "$TMPDIR" && printf '%s\n' modules modules/* | cpio --create --quiet --format=newc) >boot.cpio
