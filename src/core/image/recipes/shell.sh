# shellcheck shell=bash
# The built-in shell workload, with what its built-in mixins put in $packages and $setup.
debian_root curl git jq less openssh-client procps "${packages-}"
in_root <<<"${setup-}"
pack root.sqfs .
