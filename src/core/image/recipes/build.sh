# shellcheck shell=bash
# One build, as root of a builder sandbox. The arguments are options for buildah.
#
#   stdin    a tar of Dockerfile, registries.conf, context/ and secrets/
#   stdout   a tar of an OCI layout, and of base.json: the config of the last stage's base, if any
set -euo pipefail
exec 3>&1 1>&2

# An overlay cannot keep its layers on another overlay, so the work is done on the bare disk.
mount /dev/vda /mnt
mkdir -p /mnt/build/{context,secrets,out,tmp}
cd /mnt/build
mount -t tmpfs secrets secrets
tar --extract --touch
cp registries.conf /etc/containers/
printf '[storage]\ndriver = "overlay"\ngraphroot = "%s"\nrunroot = "%s"\n' \
	"$PWD/storage" /run/storage >/etc/containers/storage.conf
export TMPDIR=$PWD/tmp BUILDAH_ISOLATION=chroot

buildah build --file "$PWD/Dockerfile" --timestamp 0 --identity-label=false --layers=false \
	--rm=false --disable-compression --retry 0 --tag "oci:$PWD/out" "$@" context

last=$(buildah containers --noheading --format '{{.ContainerID}}' | tail -n 1)
buildah inspect --type container --format '{{.Config}}' "$last" >out/base.json
tar --create --directory=out . >&3
