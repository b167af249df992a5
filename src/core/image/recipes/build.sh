# shellcheck shell=bash
# One build, as root of a builder sandbox. The arguments are options for buildah; for a mixin, the
# first is --layers=true.
#
#   stdin    a tar of Dockerfile, registries.conf, context/, secrets/ and bases/
#   stdout   a tar of an OCI layout, and of base.json: the config of a mixin's base, if any
set -euo pipefail
exec 3>&1 1>&2

# An overlay cannot keep its layers on another overlay, so the work is done on the bare disk.
# A container has a directory of the host's there already.
mountpoint -q /mnt || mount -t ext4 /dev/vda /mnt
mkdir -p /mnt/build/{context,secrets,out,tmp}
cd /mnt/build
mount -t tmpfs secrets secrets
tar --extract --touch
cp registries.conf /etc/containers/
printf '[storage]\ndriver = "overlay"\ngraphroot = "%s"\nrunroot = "%s"\n' \
	"$PWD/storage" /run/storage >/etc/containers/storage.conf
# Under emulation, buildah starts its many helpers much sooner at the same addresses each time.
[[ ! -b /dev/vda ]] || echo 0 >/proc/sys/kernel/randomize_va_space
export TMPDIR=$PWD/tmp BUILDAH_ISOLATION=chroot

for archive in bases/*.tar; do
	[[ ! -f $archive ]] || buildah pull --quiet "docker-archive:$archive"
done

buildah build --file "$PWD/Dockerfile" --timestamp 0 --identity-label=false \
	--disable-compression --tag "oci:$PWD/out" "$@" context | tee log

# Only its log says which image the last stage began with. --layers keeps that if it is a stage.
base=$(sed -En 's|^(\[[0-9]+/[0-9]+\] )?STEP 1/[0-9]+: FROM ([^ ]+).*|\2|p' log | tail -n 1)
if [[ $1 == --layers=true && $base != scratch ]]; then
	buildah inspect --type image --format '{{.Config}}' "$base"
else
	echo '{}'
fi >out/base.json
tar --create --directory=out . >&3
