# shellcheck shell=bash
# What the scripts share: installing packages and building. Progress goes to stderr.
set -euo pipefail

source_dir=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build_dir=$(readlink -m "${KITBOX_BUILD:-$source_dir/build}")

say() {
	printf '%s\n' "$@" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints 12 or 13 on those releases of Debian, and otherwise nothing.
debian_release() (
	# shellcheck source=/dev/null
	[[ ! -r /etc/os-release ]] || . /etc/os-release
	[[ ${ID-}-${VERSION_ID-} != debian-1[23] ]] || echo "$VERSION_ID"
)

# packages_for RELEASE PURPOSE...
packages_for() {
	local release=$1 purpose names name
	shift
	while read -r purpose names; do
		[[ " $* " == *" $purpose "* ]] || continue
		for name in $names; do
			[[ $name == *@* && $name != *@$release ]] || echo "${name%@*}"
		done
	done <"$source_dir/scripts/packages" | sort -u
}

# What the build needs and this machine lacks, one a line, by names that hold on any distribution.
missing_for_build() {
	local name
	for name in autoconf automake flock gcc make msgfmt pkg-config; do
		command -v "$name" >/dev/null || echo "the program $name"
	done
	if command -v pkg-config >/dev/null; then
		while read -r name; do
			pkg-config --exists "$name" || echo "the development files of $name"
		done < <(sed -n '/^PKG_CHECK_MODULES(\[DEPS/,/^])/s/^\t//p' "$source_dir/configure.ac" &&
			echo cmocka)
	fi
	! command -v gcc >/dev/null || [[ $(gcc -print-file-name=libc.a) == /* ]] ||
		echo "the static C library, libc.a"
}

# The links by which systemd starts, at each boot, a server of a kind that the tests use.
enabled_servers() {
	local link
	for link in /etc/systemd/system/*.wants/{docker-registry,nginx,squid,ssh}.service; do
		[[ ! -h $link ]] || echo "$link"
	done | sort
}

# install_packages PURPOSE...
install_packages() {
	local release wanted missing enabled status=0 sudo=()
	[[ $(uname -sm) == "Linux x86_64" ]] ||
		die "kitbox runs only on x86-64 Linux, and this machine is $(uname -sm)."

	release=$(debian_release)
	if [[ -z $release ]]; then
		mapfile -t missing < <(missing_for_build)
		((${#missing[@]} == 0)) ||
			die "This is not Debian 12 or 13, so no packages are installed for you." \
				"The build lacks:" "${missing[@]/#/  }"
		return
	fi

	mapfile -t wanted < <(packages_for "$release" "$@")
	mapfile -t missing < <(
		dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "${wanted[@]}" \
			2>/dev/null | sed -n 's/^installed //p' | sort -u |
			comm -13 - <(printf '%s\n' "${wanted[@]}")
	)
	((${#missing[@]})) || return 0

	if ((EUID == 0)); then
		say "Installing these packages:" "  ${missing[*]}"
	elif command -v sudo >/dev/null; then
		say "Using sudo to install these packages:" "  ${missing[*]}"
		sudo=(sudo)
	else
		die "Packages are missing, and there is no sudo. As root, run:" \
			"  apt-get update && apt-get install --no-install-recommends ${missing[*]}"
	fi
	# Tests start their own servers. Debian would open them to the network, now and at each boot.
	local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1
		apt-get -qq -o Dpkg::Use-Pty=0)
	enabled=$(enabled_servers)
	# One broken source of the user's fails the update, but need not stop the installation.
	"${apt[@]}" update </dev/null >&2 || true
	"${apt[@]}" install --no-install-recommends --no-remove "${missing[@]}" </dev/null >&2 ||
		status=$?
	enabled_servers | comm -23 - <(echo "$enabled") | xargs -r "${sudo[@]}" rm
	((status == 0)) || die "The packages could not be installed."
}

# Debian 12 has no cosign. Where micromamba exists, it is put in the user's cache and on PATH.
provide_cosign() {
	local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/kitbox-test-tools
	! command -v cosign >/dev/null || return 0
	if [[ ! -x $prefix/bin/cosign ]] && command -v micromamba >/dev/null; then
		say "Installing cosign in $prefix"
		micromamba create -qy -p "$prefix" -c conda-forge cosign </dev/null >&2 ||
			say "That failed, so the tests that need cosign will be skipped."
	fi
	PATH=$PATH:$prefix/bin
}

# configure [OPTION...]: sets up $build_dir unless it is. From then on make keeps it up to date.
# shellcheck disable=SC2120
configure() {
	[[ ! -f $build_dir/Makefile || ! -x $source_dir/configure ]] || return 0
	say "Configuring $build_dir"
	mkdir -p "$build_dir"
	local log=$build_dir/configure.log
	(autoreconf --install "$source_dir" && cd "$build_dir" && "$source_dir/configure" -q "$@") \
		</dev/null >"$log" 2>&1 || die "$(cat "$log")"
}

# build [TARGET...]
build() {
	configure
	flock "$build_dir" make -s --no-print-directory -C "$build_dir" -j"$(nproc)" "$@" \
		</dev/null >&2
}

# make_value VARIABLE: its words in the Makefile, one a line.
make_value() {
	build Makefile
	make -s --no-print-directory -C "$build_dir" "print-$1"
}

# Makes the kernel and the shell image, unless they are in the cache. Takes setup's arguments.
# shellcheck disable=SC2120
prepare_guest() {
	"$build_dir/kitbox" setup "$@" </dev/null >/dev/null
}
