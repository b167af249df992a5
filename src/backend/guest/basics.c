#include "backend/guest/basics.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/guest/account.h"
#include "backend/guest/file.h"

#define HOME "/home/agent"

static void append_line(const char *path, const char *line)
{
	FILE *file = fopen(path, "a+e");
	if (!file)
		return;
	const bool unfinished = fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n';
	fseek(file, 0, SEEK_END);
	fprintf(file, "%s%s\n", unfinished ? "\n" : "", line);
	fclose(file);
}

/* The image may use the number already. The workspace's files have it, so agent shares it. */
static void add_agent(void)
{
	Account account;
	mkdir("/etc", 0755);
	if (!account_find("root", &account))
		append_line("/etc/passwd", "root:x:0:0:root:/root:/bin/sh");
	append_line("/etc/passwd", "agent:x:1000:1000::" HOME ":/bin/sh");
	if (!account_find("0:agent", &account))
		append_line("/etc/group", "agent:x:1000:");
	if (make_directories(HOME, strlen(HOME)) && chown(HOME, GUEST_AGENT_ID, GUEST_AGENT_ID) < 0)
		perror(HOME);
}

static void give(const char *path, const Account *owner)
{
	if (chown(path, owner->uid, owner->gid) < 0)
		perror(path);
}

static void add_places(const Account *owner)
{
	static const char *const in_memory[] = { GUEST_RUNTIME_DIRECTORY, "/run/secrets" };
	mkdir("/run/user", 0755);
	for (size_t i = 0; i < sizeof in_memory / sizeof *in_memory; i++)
		if (mkdir(in_memory[i], 0700) == 0)
			give(in_memory[i], owner);
	if (mknod(GUEST_PERSISTENT_SCRIPT, S_IFREG | 0644, 0) == 0)
		give(GUEST_PERSISTENT_SCRIPT, owner);
}

void basics_provide(const char *user, const char *directory)
{
	if (!account_find("agent", &(Account){ 0 }))
		add_agent();
	Account owner;
	if (user && account_find(user, &owner))
		add_places(&owner);
	if (mkdir("/tmp", 0700) == 0)
		chmod("/tmp", 01777);
	if (directory)
		make_directories(directory, strlen(directory));
}
