# shellcheck shell=bash
# What runs before each recipe. It runs as root of namespaces of its own, and the recipe leaves its
# results in the working directory.
#
#   APT_SOURCES   the lines of a sources.list
#   APT_TRUST     apt settings that any client of that mirror needs
#   APT_ACCESS    apt settings that only this host needs; they may hold a proxy's password
#   stdin         more CA certificates to trust, or nothing
set -euo pipefail
umask 022

# Scratch files live in the mount namespace: nobody else sees them, and they go however we end.
export TMPDIR=/var/tmp
mount -t tmpfs -o mode=755 scratch "$TMPDIR"
root=$TMPDIR/root

printf '%s\n' "$APT_TRUST" "$APT_ACCESS" >"$TMPDIR/apt.conf"
unset APT_ACCESS
cat >"$TMPDIR/extra.pem"
if [[ -s $TMPDIR/extra.pem ]]; then
	cat /etc/ssl/certs/ca-certificates.crt "$TMPDIR/extra.pem" >"$TMPDIR/bundle.pem"
	echo "Acquire::https::CaInfo \"$TMPDIR/bundle.pem\";" >>"$TMPDIR/apt.conf"
fi

# bootstrap OPTION...: fills $root from the mirror.
bootstrap() {
	mmdebstrap --verbose --aptopt="$TMPDIR/apt.conf" "$@" '' "$root" - <<<"$APT_SOURCES"
}

# Runs the script on stdin inside $root.
in_root() {
	chroot "$root" env -i PATH="$PATH" bash -euo pipefail
}

# debian_root PACKAGE...: installs Debian in $root, with user agent and nothing of the host's.
debian_root() {
	bootstrap --mode=unshare --variant=apt --include="ca-certificates kmod mount sudo $*"
	mount --rbind /dev "$root/dev"
	echo "$APT_TRUST" >"$root/etc/apt/apt.conf.d/50mirror"
	in_root <<'END'
rm -f /etc/apt/apt.conf.d/99mmdebstrap /var/cache/debconf/*-old /var/lib/dpkg/*-old
: >/etc/resolv.conf
echo localhost >/etc/hostname
printf '127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n' >/etc/hosts
echo 'Acquire::Languages "none";' >/etc/apt/apt.conf.d/50languages

# There is no service manager, so packages must not start their daemons.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d

groupadd --system --force docker
useradd --uid 1000 --user-group --groups sudo,docker --create-home --shell /bin/bash agent
chmod 755 /home/agent
install -d -o agent -g agent /home/agent/{workspace,.local,.local/bin} /usr/local/share/npm-global

cat >/etc/sudoers.d/agent <<'SUDOERS'
Defaults !fqdn
Defaults env_keep += "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy"
Defaults env_keep += "NODE_USE_ENV_PROXY JAVA_TOOL_OPTIONS DEBIAN_FRONTEND"
Defaults env_keep += "SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE PROXY_CA_CERT_B64"
agent ALL=(ALL:ALL) NOPASSWD: ALL
SUDOERS
chmod 440 /etc/sudoers.d/agent
visudo --check --quiet

# BASH_ENV brings this file to scripts, but not to an interactive bash or to a login sh.
install -m 644 -o agent -g agent /dev/null /etc/sandbox-persistent.sh
echo '. /etc/sandbox-persistent.sh' >>/etc/bash.bashrc
echo '[ -n "${BASH_VERSION-}" ] || . /etc/sandbox-persistent.sh' >/etc/profile.d/sandbox.sh

# Debian's profile would drop what kits have added to PATH.
sed -i '/^if \[ "$(id -u)" -eq 0 \]/,/^fi/s/^\( *\)PATH="\(.*\)"$/\1PATH="${PATH:-\2}"/' /etc/profile
END
}

# pack FILE PATH: makes a layer of PATH in $root.
pack() {
	echo "Compressing $1"
	tar --create --directory="$root" --numeric-owner --format=pax --xattrs \
		--xattrs-include=security.capability --exclude='./dev/*' "$2" |
		tar2sqfs --quiet --no-skip --compressor lz4 "$1"
}
