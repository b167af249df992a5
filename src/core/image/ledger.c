#include "core/image/ledger.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/json.h"
#include "core/image/tar.h"

enum {
	LEDGER_LIMIT = 64 << 20,
};

typedef enum {
	LEDGER_ACCOUNTS, /* lines that start with "NAME:" */
	LEDGER_GROUPS,	 /* likewise, and end with ":MEMBER,MEMBER" */
	LEDGER_DPKG,	 /* paragraphs, as is the next */
	LEDGER_APK,
} LedgerKind;

typedef struct {
	const char *path;
	LedgerKind kind;
} Ledger;

static const Ledger ledgers[] = {
	{ "/etc/passwd", LEDGER_ACCOUNTS },	 { "/etc/shadow", LEDGER_ACCOUNTS },
	{ "/etc/subuid", LEDGER_ACCOUNTS },	 { "/etc/subgid", LEDGER_ACCOUNTS },
	{ "/etc/shells", LEDGER_ACCOUNTS },	 { "/etc/apk/world", LEDGER_ACCOUNTS },
	{ "/etc/group", LEDGER_GROUPS },	 { "/etc/gshadow", LEDGER_GROUPS },
	{ "/var/lib/dpkg/status", LEDGER_DPKG }, { "/var/lib/apt/extended_states", LEDGER_DPKG },
	{ "/lib/apk/db/installed", LEDGER_APK }, { "/usr/lib/apk/db/installed", LEDGER_APK },
};

/* Of these the highest kit's copy counts. Every sandbox gets the first three anew. */
static const char *const byproducts[] = {
	"/etc/hostname",
	"/etc/hosts",
	"/etc/resolv.conf",
	"/etc/.pwd.lock",
	"/etc/*-",
	"/etc/ld.so.cache",
	"/etc/mailcap",
	"/etc/ssl/certs/ca-certificates.crt",
	"/usr/share/info/dir*",
	"*/__pycache__/*",
	"*/lib/apk/db/*",
	"/var/lib/apt/*",
	"/var/lib/dpkg/*",
	"/var/cache/*",
	"/var/log/*",
};

bool ledger_is_bookkeeping(const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(ledgers); i++)
		if (g_str_equal(ledgers[i].path, path))
			return true;
	for (size_t i = 0; i < G_N_ELEMENTS(byproducts); i++)
		if (g_pattern_match_simple(byproducts[i], path))
			return true;
	return false;
}

static bool is_file(Rootfs *root, const char *path)
{
	RootfsStatus status;
	return rootfs_stat(root, path, &status) && S_ISREG(status.mode);
}

bool ledger_has_packages(Rootfs *root)
{
	for (size_t i = 0; i < G_N_ELEMENTS(ledgers); i++)
		if (ledgers[i].kind >= LEDGER_DPKG && is_file(root, ledgers[i].path))
			return true;
	return false;
}

/* The rest of the line of @paragraph that starts with @prefix, or "". */
static char *field(const char *paragraph, const char *prefix)
{
	g_autofree char *lines = g_strconcat("\n", paragraph, NULL);
	g_autofree char *wanted = g_strconcat("\n", prefix, NULL);
	const char *found = strstr(lines, wanted);
	const char *value = found ? found + strlen(wanted) : "";
	return g_strndup(value, strcspn(value, "\n"));
}

static char *record_key(LedgerKind kind, const char *record)
{
	if (kind == LEDGER_APK)
		return field(record, "P:");
	if (kind != LEDGER_DPKG)
		return g_strndup(record, strcspn(record, ":"));
	g_autofree char *name = field(record, "Package: ");
	g_autofree char *architecture = field(record, "Architecture: ");
	return g_strconcat(name, ":", architecture, NULL);
}

/* A mixin also lists the packages of its base, whose files it does not have. */
static bool ships_package(Rootfs *root, const char *key)
{
	g_autofree char *full = g_strdup_printf("/var/lib/dpkg/info/%s.list", key);
	g_autofree char *plain =
		g_strdup_printf("/var/lib/dpkg/info/%.*s.list", (int)strcspn(key, ":"), key);
	return is_file(root, full) || is_file(root, plain);
}

/* The line @group, with the members that only the line @other has. */
static char *join_members(const char *group, const char *other)
{
	const char *own = strrchr(group, ':'), *more = strrchr(other, ':');
	GString *line = g_string_new(group);
	g_auto(GStrv) known = g_strsplit(own ? own + 1 : "", ",", -1);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (char **name = known; *name; name++)
		g_hash_table_add(seen, *name);
	g_auto(GStrv) added = g_strsplit(own && more ? more + 1 : "", ",", -1);
	for (char **name = added; *name; name++)
		if (g_hash_table_add(seen, *name))
			g_string_append_printf(line, "%s%s",
					       line->str[line->len - 1] == ':' ? "" : ",", *name);
	return g_string_free(line, FALSE);
}

/* What a lower kit says of an account stands. A package is listed by the last kit to ship it. */
static void add_record(json_t *records, LedgerKind kind, const char *record, Rootfs *root,
		       bool lowest)
{
	g_autofree char *key = record_key(kind, record);
	const char *present = json_get_string(records, key);
	g_autofree char *group =
		present && kind == LEDGER_GROUPS ? join_members(present, record) : NULL;
	if (group || (kind == LEDGER_DPKG ? lowest || ships_package(root, key) : !present))
		json_object_set_new_nocheck(records, key,
					    json_string_nocheck(group ? group : record));
}

/* NULL unless several of @roots have @ledger. */
static GString *join(const Ledger *ledger, const GPtrArray *roots)
{
	const char *separator = ledger->kind >= LEDGER_DPKG ? "\n\n" : "\n";
	g_autoptr(json_t) records = json_object();
	unsigned copies = 0;
	for (unsigned i = 0; i < roots->len; i++)
		copies += is_file(roots->pdata[i], ledger->path);
	if (copies < 2)
		return NULL;

	for (unsigned i = 0; i < roots->len; i++) {
		g_autofree char *text = rootfs_read(roots->pdata[i], ledger->path, LEDGER_LIMIT);
		g_auto(GStrv) parts = g_strsplit(text ? text : "", separator, -1);
		for (char **record = parts; *record; record++)
			if (*g_strstrip(*record))
				add_record(records, ledger->kind, *record, roots->pdata[i], i == 0);
	}
	GString *joined = g_string_new(NULL);
	const char *key = NULL;
	json_t *record = NULL;
	json_object_foreach(records, key, record)
		g_string_append(g_string_append(joined, json_string_value(record)), separator);
	return joined;
}

/* Adds @path and the directories above it, with the owners and modes that they have so far. */
static bool add_path(TarWriter *tar, const GPtrArray *roots, const char *path, const GString *text,
		     GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);
	if (parent[1] && !add_path(tar, roots, parent, NULL, error))
		return false;
	RootfsStatus status = { 0 };
	for (unsigned i = roots->len; i-- > 0 && !rootfs_stat(roots->pdata[i], path, &status);)
		continue;
	g_autoptr(TarHeader) header =
		tar_header_new(path + 1, (status.mode & ~S_IFMT) | (text ? S_IFREG : S_IFDIR));
	archive_entry_set_uid(header, status.uid);
	archive_entry_set_gid(header, status.gid);
	return tar_add_content(tar, header, text ? text->str : NULL, text ? text->len : 0, error);
}

GBytes *ledger_join(const GPtrArray *roots, GError **error)
{
	auto_fd int fd = memfd_create("ledgers", MFD_CLOEXEC);
	if (fd < 0) {
		error_set_errno(error, "memfd_create");
		return NULL;
	}
	g_autoptr(TarWriter) tar = tar_writer_new(fd);
	bool needed = false;
	for (size_t i = 0; i < G_N_ELEMENTS(ledgers); i++) {
		g_autoptr(GString) text = join(&ledgers[i], roots);
		if (text && !add_path(tar, roots, ledgers[i].path, text, error))
			return NULL;
		needed = needed || text;
	}
	if (!needed)
		return g_bytes_new(NULL, 0);
	g_autoptr(GMappedFile) file =
		tar_finish(tar, error) ? g_mapped_file_new_from_fd(fd, FALSE, error) : NULL;
	return file ? g_mapped_file_get_bytes(file) : NULL;
}
