/* Where kitbox-init finds things in the container that the engine makes. No command sees these. */
#pragma once

#define LAYOUT_TOP "/kitbox"
#define LAYOUT_INIT LAYOUT_TOP "/init"
#define LAYOUT_OWN                                                                                 \
	LAYOUT_TOP "/own" /* a directory of the host user's, which tells us their ids              \
			   */
#define LAYOUT_FILES LAYOUT_TOP "/files"   /* holds the writable layer */
#define LAYOUT_SHARES LAYOUT_TOP "/shares" /* each share is below, under its path in the guest */
#define LAYOUT_SCRATCH LAYOUT_TOP "/scratch"

/* In LAYOUT_OWN, for a sandbox. */
#define LAYOUT_CHANNEL "channel" /* a socket */
#define LAYOUT_FILTER "filter"	 /* a seccomp program */

/* A layer or a volume is this directory, the guest's, inside one that stays the host user's. */
#define LAYOUT_DATA "data"

/* Variables with the ids that the host user has in the guest, if not GUEST_AGENT_ID. */
#define LAYOUT_UID "KITBOX_UID"
#define LAYOUT_GID "KITBOX_GID"
#define LAYOUT_ID_COUNT 65536

/* The first argument of kitbox-init. A chore's program and arguments follow. */
#define LAYOUT_SANDBOX_MODE "container"
#define LAYOUT_BUILDER_MODE "builder"
#define LAYOUT_CHORE_MODE "chore"
