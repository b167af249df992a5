/* Layers to a disk, read back; collisions between disks; and launch configs. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "core/image/collision.h"
#include "core/image/launch_config.h"
#include "core/image/layer.h"
#include "core/image/ledger.h"
#include "core/image/packages.h"
#include "core/image/packer.h"
#include "core/image/tar.h"
#include "core/source/blob.h"
#include "support/fixture.h"

#define LAYERS(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum {
	ROOM = 1 << 20,
};

/* "name=content", "name/", "name->target", "name=>original" or, for a device, "name!". */
static void add_entry(TarWriter *tar, char *word)
{
	char *mark = word + strcspn(word, "=!");
	char *arrow = strstr(word, "->");
	const char kind = *mark;
	*(arrow ? arrow : mark) = '\0';
	const mode_t type = arrow			  ? AE_IFLNK
			    : kind == '!'		  ? AE_IFCHR
			    : g_str_has_suffix(word, "/") ? AE_IFDIR
							  : AE_IFREG;
	g_autoptr(TarHeader) header = tar_header_new(word, type | 0755);
	const bool hard = !arrow && kind == '=' && mark[1] == '>';
	const char *content = !arrow && !hard && kind == '=' ? mark + 1 : "";
	if (arrow)
		archive_entry_set_symlink(header, arrow + 2);
	if (hard)
		archive_entry_set_hardlink(header, mark + 2);
	archive_entry_set_size(header, (la_int64_t)strlen(content));
	assert_int_equal(archive_write_header(tar, header), ARCHIVE_OK);
	archive_write_data(tar, content, strlen(content));
}

/* A tar of the entries in @spec, which are separated by commas. */
static GBytes *make_tar(const char *spec, int filter)
{
	char *data = g_malloc(ROOM);
	size_t size = 0;
	g_autoptr(TarWriter) tar = archive_write_new();
	archive_write_set_format_gnutar(tar);
	archive_write_add_filter(tar, filter);
	archive_write_set_bytes_in_last_block(tar, 1);
	archive_write_open_memory(tar, data, ROOM, &size);
	g_auto(GStrv) words = g_strsplit(spec, ",", -1);
	for (char **word = words; *word; word++)
		add_entry(tar, *word);
	archive_write_close(tar);
	return g_bytes_new_take(data, size);
}

static const char *fresh_path(Fixture *fixture)
{
	g_autofree char *name = g_uuid_string_random();
	return fixture_path(fixture, name);
}

/* Adds the first @size bytes of @stored, claiming that they expand to @plain. */
static void add_bytes(Fixture *fixture, Packer *packer, GBytes *stored, size_t size, GBytes *plain)
{
	const char *path = fresh_path(fixture);
	assert_true(g_file_set_contents_full(path, g_bytes_get_data(stored, NULL), (gssize)size,
					     G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	g_autofree char *digest = digest_of(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain));
	packer_add(packer, path, digest);
}

static Rootfs *try_pack(Fixture *fixture, const char *const *layers, int filter, GError **error)
{
	const char *disk = fresh_path(fixture);
	auto_fd int fd = open(disk, O_WRONLY | O_CREAT, 0600);
	g_autoptr(Packer) packer = packer_new(fd);
	for (; *layers; layers++) {
		g_autoptr(GBytes) plain = make_tar(*layers, ARCHIVE_FILTER_NONE);
		g_autoptr(GBytes) stored = make_tar(*layers, filter);
		add_bytes(fixture, packer, stored, g_bytes_get_size(stored), plain);
	}
	return packer_finish(packer, NULL, error) ? rootfs_open(disk, error) : NULL;
}

static Rootfs *pack(Fixture *fixture, const char *const *layers)
{
	g_autoptr(GError) error = NULL;
	Rootfs *root = try_pack(fixture, layers, ARCHIVE_FILTER_NONE, &error);
	assert_string_equal(error ? error->message : "", "");
	return root;
}

static void check_list(Rootfs *root, const char *path, const char *expected)
{
	g_auto(GStrv) names = rootfs_list(root, path);
	g_autofree char *joined = g_strjoinv(" ", names);
	assert_string_equal(joined, expected);
}

static void check_file(Rootfs *root, const char *path, const char *expected)
{
	g_autofree char *text = rootfs_read(root, path, ROOM);
	assert_non_null(text);
	assert_string_equal(text, expected);
}

static void check_refused(Fixture *fixture, const char *const *layers, const char *words)
{
	g_autoptr(GError) error = NULL;
	assert_null(try_pack(fixture, layers, ARCHIVE_FILTER_NONE, &error));
	assert_true(error_is(error, ERROR_INVALID));
	assert_contains(error->message, words);
}

static void each_compression_gives_the_same_files(void **state)
{
	g_autoptr(GString) spec = g_string_new("./a/=,/a/small=one,large=");
	const size_t start = spec->len;
	for (int i = 0; i < 100000; i++)
		g_string_append_printf(spec, "%d ", i);
	const int filters[] = { ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_ZSTD };
	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		g_autoptr(Rootfs) root = try_pack(*state, LAYERS(spec->str), filters[i], NULL);
		assert_non_null(root);
		check_file(root, "/a/small", "one");
		check_file(root, "/large", spec->str + start);
	}
}

static void whiteouts_concern_only_lower_layers(void **state)
{
	g_autoptr(Rootfs) root =
		pack(*state, LAYERS("gone/deep/file=1,kept=1,dir/old=1,again=old",
				    "dir/new=2,dir/.wh..wh..opq,.wh.gone,again=new,.wh.again"));
	check_list(root, "/", "again dir kept");
	check_list(root, "/dir", "new");
	check_file(root, "/again", "new");
}

static void an_opaque_directory_over_a_link_spares_the_target(void **state)
{
	g_autoptr(Rootfs) root = pack(
		*state, LAYERS("real/file=1,link->real", "link/,link/.wh..wh..opq,link/own=2"));
	check_list(root, "/real", "file");
	check_list(root, "/link", "own");
}

static void a_hard_link_keeps_what_it_linked_to(void **state)
{
	g_autoptr(Rootfs) root = pack(*state, LAYERS("a=old,b=>a", "c=>a,a=new", ".wh.b"));
	check_list(root, "/", "a c");
	check_file(root, "/a", "new");
	check_file(root, "/c", "old");
}

static void links_never_lead_out_of_the_image(void **state)
{
	const char *outside = fixture_write(*state, "outside/file", "the host's");
	g_autofree char *directory = g_path_get_dirname(outside);
	g_autofree char *spec =
		g_strdup_printf("up->../../..,up/x=1,abs->%s,abs/file=the image's", directory);
	g_autoptr(Rootfs) root = pack(*state, LAYERS(spec));
	check_file(root, "/x", "1");
	check_file(root, outside, "the image's");
	g_autofree char *text = files_read(outside, ROOM, NULL, NULL);
	assert_string_equal(text, "the host's");
}

static void devices_are_dropped_and_the_last_duplicate_wins(void **state)
{
	g_autoptr(Rootfs) root = pack(*state, LAYERS("disk!,twice=1,twice=2,was/file=1,was=file"));
	check_list(root, "/", "twice was");
	check_file(root, "/twice", "2");
	check_file(root, "/was", "file");
}

static void unsound_entries_are_refused_by_name(void **state)
{
	check_refused(*state, LAYERS("a=1", "a/../../etc/x=1"),
		      "layer 2: the path a/../../etc/x climbs");
	check_refused(*state, LAYERS("a=>../../etc/passwd"), "climbs");
	check_refused(*state, LAYERS("a=>/etc/passwd"), "cannot place /a: it is a hard link");
	check_refused(*state, LAYERS("d/,a=>d"), "cannot place /a: it is a hard link");
	check_refused(*state, LAYERS("a->b,b->a,a/x=1"), "form a loop");
	check_refused(*state, LAYERS("a=1,a/b=2"), "its parent is not a directory");
	check_refused(*state, LAYERS(".=1"), "the root must be a directory");
	g_autofree char *name = g_strnfill(256, 'n');
	check_refused(*state, LAYERS(name), "longer than 255 bytes");
	g_autoptr(GString) deep = g_string_new(NULL);
	for (int i = 0; i < 300; i++)
		g_string_append(deep, "d/");
	check_refused(*state, LAYERS(deep->str), "nested too deeply");
}

static void check_bytes_refused(Fixture *fixture, GBytes *stored, size_t size, GBytes *plain,
				const char *words)
{
	auto_fd int fd = open(fresh_path(fixture), O_WRONLY | O_CREAT, 0600);
	g_autoptr(Packer) packer = packer_new(fd);
	add_bytes(fixture, packer, stored, size, plain);
	g_autoptr(GError) error = NULL;
	assert_false(packer_finish(packer, NULL, &error));
	assert_contains(error->message, words);
}

static void damaged_layers_are_refused(void **state)
{
	g_autoptr(GBytes) plain = make_tar("a=1", ARCHIVE_FILTER_NONE);
	g_autoptr(GBytes) other = make_tar("a=2", ARCHIVE_FILTER_NONE);
	check_bytes_refused(*state, other, g_bytes_get_size(other), plain, "and the image says");
	check_bytes_refused(*state, plain, 700, plain, "not a sound tar archive");
	const int filters[] = { ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_ZSTD };
	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		g_autoptr(GBytes) stored = make_tar("a=1", filters[i]);
		check_bytes_refused(*state, stored, g_bytes_get_size(stored) - 3, plain,
				    "cut short");
	}
}

static void a_bomb_is_refused_at_its_header(void **state)
{
	/* A tar header, in which the checksum counts its own field as spaces. */
	char header[512] = "zeros";
	g_snprintf(header + 124, 12, "%011o", 2U << 30);
	memcpy(header + 148, "        0", sizeof "        0");
	unsigned sum = 0;
	for (size_t i = 0; i < sizeof header; i++)
		sum += (unsigned char)header[i];
	g_snprintf(header + 148, 8, "%06o", sum);

	g_autoptr(GBytes) bomb = g_bytes_new(header, sizeof header);
	check_bytes_refused(*state, bomb, sizeof header, bomb, "more than its limit of 1.0");
}

static void a_full_disk_is_named(void **state)
{
	auto_fd int fd = open("/dev/full", O_WRONLY);
	g_autoptr(Packer) packer = packer_new(fd);
	g_autoptr(GBytes) plain = make_tar("a=1", ARCHIVE_FILTER_NONE);
	add_bytes(*state, packer, plain, g_bytes_get_size(plain), plain);
	g_autoptr(GError) error = NULL;
	assert_false(packer_finish(packer, NULL, &error));
	assert_contains(error->message, "No space left on device");
}

/* V3-28 */
static void kits_may_share_only_directories(void **state)
{
	g_autoptr(Rootfs) lower = pack(*state, LAYERS("usr/bin/sh=1,bin->usr/bin,etc/conf=1"));
	const struct {
		const char *const *layers;
		const char *words;
	} cases[] = {
		{ LAYERS("usr/bin/tool=1,etc/own=1,opt/.wh..wh..opq,.wh.nothing"), NULL },
		{ LAYERS("etc/conf=2", "etc/.wh.conf"), NULL },
		{ LAYERS("usr/bin/sh=2"), "/usr/bin/sh: replaced" },
		{ LAYERS("etc=2"), "/etc: replaced" },
		{ LAYERS("bin/tool=2"), "/bin: a directory replaces a link" },
		{ LAYERS("etc/.wh.conf"), "/etc/conf: removed" },
		{ LAYERS("etc/.wh..wh..opq"), "/etc/: emptied" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Rootfs) upper = pack(*state, cases[i].layers);
		g_autoptr(GError) error = NULL;
		assert_int_equal(collision_check(upper, lower, "base", &error), !cases[i].words);
		if (cases[i].words)
			assert_contains(error->message, cases[i].words);
	}
}

static void a_mixin_may_replace_the_workloads_files_with_a_remark(void **state)
{
	g_autoptr(Rootfs) workload = pack(
		*state,
		LAYERS("usr/bin/sh=1,usr/bin/same=1,bin->usr/bin,etc/conf=1,var/log/dpkg.log=1,var/"
		       "lib/apt/lists/lock=,usr/share/sandbox/kit/a/kit.yaml=1"));
	g_autoptr(Rootfs) mixin =
		pack(*state, LAYERS("usr/bin/sh=2,usr/bin/same=1,etc/.wh.conf,var/log/"
				    "dpkg.log=2,var/lib/apt/lists/.wh..wh..opq"));
	g_autoptr(GString) remarks = g_string_new(NULL);
	assert_true(collision_check_workload(mixin, workload, "base", remarks, NULL));
	assert_string_equal(
		remarks->str,
		"\n  /usr/bin/sh: replaced\n  /etc/conf: stays, although the mixin removes it");

	const char *const refused[] = { "bin/tool=2", "etc=2",
					"usr/share/sandbox/kit/a/kit.yaml=2" };
	for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
		g_autoptr(Rootfs) upper = pack(*state, LAYERS(refused[i]));
		assert_false(collision_check_workload(upper, workload, "base", remarks, NULL));
	}
}

static void mixins_may_install_the_same_package(void **state)
{
	g_autoptr(Rootfs) first =
		pack(*state, LAYERS("var/lib/dpkg/status=a,lib/z.1=z,lib/z->z.1"));
	g_autoptr(Rootfs) second =
		pack(*state, LAYERS("var/lib/dpkg/status=b,lib/z.1=z,lib/z->z.1"));
	g_autoptr(Rootfs) newer = pack(*state, LAYERS("var/lib/dpkg/status=b,lib/z.1=y"));
	g_autoptr(Rootfs) relinked = pack(*state, LAYERS("var/lib/dpkg/status=b,lib/z->z.2"));
	g_autoptr(Rootfs) copied = pack(*state, LAYERS("lib/z.1=z"));
	assert_true(collision_check(second, first, "first", NULL));
	assert_false(collision_check(newer, first, "first", NULL));
	assert_false(collision_check(relinked, first, "first", NULL));
	assert_false(collision_check(copied, first, "first", NULL));
}

static void accounts_and_packages_are_joined(void **state)
{
	g_autoptr(Rootfs) workload =
		pack(*state, LAYERS("etc/passwd=root:x:0\nagent:x:1000,etc/"
				    "group=sudo:x:27:agent\nvideo:x:44:\n,etc/shadow=alone,"
				    "lib/apk/db/installed=P:musl\n\n,"
				    "var/lib/dpkg/status=Package: libc\nVersion: 2\n\nPackage: "
				    "git\nVersion: 1\n"));
	g_autoptr(Rootfs) mixin = pack(
		*state, LAYERS("etc/passwd=root:*:0\nredis:x:100\n,etc/"
			       "group=sudo:x:27:redis\nvideo:x:44:redis\nredis:x:100:\n,"
			       "lib/apk/db/installed=P:musl\n\nP:jq\n\n,"
			       "var/lib/dpkg/info/git.list=,var/lib/dpkg/info/redis:amd64.list=,"
			       "var/lib/dpkg/status=Package: libc\nVersion: 1\n\nPackage: "
			       "git\nVersion: 2\n\n"
			       "Package: absent\n\nPackage: redis\nArchitecture: amd64\n\n"));
	g_autoptr(GPtrArray) roots = g_ptr_array_new();
	g_ptr_array_add(roots, workload);
	g_autoptr(GBytes) nothing = ledger_join(roots, NULL);
	assert_int_equal(g_bytes_get_size(nothing), 0);

	g_ptr_array_add(roots, mixin);
	g_autoptr(GBytes) layer = ledger_join(roots, NULL);
	const char *disk = fresh_path(*state);
	auto_fd int fd = open(disk, O_WRONLY | O_CREAT, 0600);
	g_autoptr(Packer) packer = packer_new(fd);
	add_bytes(*state, packer, layer, g_bytes_get_size(layer), layer);
	assert_true(packer_finish(packer, NULL, NULL));
	g_autoptr(Rootfs) joined = rootfs_open(disk, NULL);
	check_list(joined, "/etc", "group passwd");
	check_file(joined, "/etc/passwd", "root:x:0\nagent:x:1000\nredis:x:100\n");
	check_file(joined, "/etc/group", "sudo:x:27:agent,redis\nvideo:x:44:redis\nredis:x:100:\n");
	check_file(joined, "/lib/apk/db/installed", "P:musl\n\nP:jq\n\n");
	check_file(joined, "/var/lib/dpkg/status",
		   "Package: libc\nVersion: 2\n\nPackage: git\nVersion: 2\n\n"
		   "Package: redis\nArchitecture: amd64\n\n");
}

/* Thousands of entries, each with an owner of its own. */
static void too_many_owners_are_refused(void **state)
{
	const char *path = fresh_path(*state);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT, 0600);
	g_autoptr(TarWriter) tar = tar_writer_new(fd);
	for (int owner = 1; owner <= 4096; owner++) {
		g_autofree char *name = g_strdup_printf("%d", owner);
		g_autoptr(TarHeader) header = tar_header_new(name, AE_IFREG | 0644);
		archive_entry_set_uid(header, owner);
		assert_true(tar_add_content(tar, header, NULL, 0, NULL));
	}
	assert_true(tar_finish(tar, NULL));
	size_t size = 0;
	char *data = files_read(path, (size_t)16 * ROOM, &size, NULL);
	g_autoptr(GBytes) layer = g_bytes_new_take(data, size);
	check_bytes_refused(*state, layer, size, layer, "more than 4096 owners");
}

static void a_layer_stops_at_the_images_limits(void **state)
{
	g_autoptr(GBytes) plain = make_tar("first=12,second=34", ARCHIVE_FILTER_NONE);
	const char *path = fresh_path(*state);
	assert_true(files_write(path, g_bytes_get_data(plain, NULL),
				(gssize)g_bytes_get_size(plain), 0600, NULL));
	auto_fd int fd = open("/dev/null", O_WRONLY);
	struct {
		LayerSink sink;
		const char *words;
	} cases[] = {
		{ { fd, .end = IMAGE_SIZE_LIMIT - 3 }, "its limit of 64.0" },
		{ { fd, .entries = IMAGE_ENTRY_LIMIT - 1 }, "more than 2000000 entries" },
		{ { fd, .names = IMAGE_NAMES_LIMIT - 8 }, "more than 512 MiB of names" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		assert_null(layer_read(path, "", &cases[i].sink, &error));
		assert_contains(error->message, cases[i].words);
	}
}

/* V3-68 and V3-69 */
static void installed_packages_are_listed(void **state)
{
	g_autoptr(Rootfs) root = pack(
		*state,
		LAYERS("var/lib/dpkg/status="
		       "Package: vim\nStatus: install ok installed\nVersion: 2:9.1.12.4-3+b1\n\n"
		       "Package: old\nStatus: deinstall ok config-files\nVersion: 1\n\n"
		       "Package: early\nStatus: install ok installed\nVersion: 2.0~rc1-1\n\n"
		       "Package: g++\nStatus: install ok installed\nVersion: 14.2-1~deb13\n",
		       "lib->usr/lib,usr/lib/apk/db/"
		       "installed=P:musl\nV:1.2.5-r0\n\nP:Bad_\nV:1\n"));
	g_auto(GStrv) packages = packages_list(root);
	g_autofree char *joined = g_strjoinv(" ", packages);
	assert_string_equal(joined, "apk/musl@1.2.5 deb/g++@14.2 deb/vim@9.1.12");
}

/* Takes single quotes for double ones. */
static json_t *parse(const char *text)
{
	g_autofree char *copy = g_strdelimit(g_strdup(text), "'", '"');
	return json_parse(copy, NULL);
}

static void check_json(const json_t *value, const char *expected)
{
	g_autofree char *text = json_format(value, JSON_COMPACT | JSON_SORT_KEYS);
	assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
}

/* V3-27 */
static void a_mixin_adds_to_the_config(void **state)
{
	g_autoptr(json_t) composed =
		parse("{'Env':['PATH=/bin','A=1'],'User':'agent','Labels':{'k':'first'}}");
	g_autoptr(json_t) mixin =
		parse("{'Env':['PATH=/opt::/bin:/opt','A=1','B=x=y'],'User':'root',"
		      "'Labels':{'k':'second','m':'1'},'Volumes':{'/v':{}},'Cmd':['x']}");
	assert_true(config_add_mixin(composed, mixin, NULL));
	check_json(composed, "{'Env':['PATH=/bin:/opt','A=1','B=x=y'],"
			     "'Labels':{'k':'first','m':'1'},'User':'agent','Volumes':{'/v':{}}}");

	g_autoptr(json_t) clashing = parse("{'Env':['A=2']}");
	g_autoptr(GError) error = NULL;
	assert_false(config_add_mixin(composed, clashing, &error));
	assert_contains(error->message, "sets A,");
}

/* V3-61 */
static void a_mixin_keeps_only_its_own_config(void **state)
{
	g_autoptr(json_t) base =
		parse("{'Env':['PATH=/bin','A=1'],'Cmd':['sh'],'Labels':{'k':'1'}}");
	g_autoptr(json_t) built = parse(
		"{'Env':['PATH=/opt:/bin','A=1','B=2'],'Cmd':['sh'],'Labels':{'k':'1','m':'2'}}");
	g_autoptr(json_t) own = config_subtract(built, base);
	check_json(own, "{'Env':['PATH=/opt','B=2'],'Labels':{'m':'2'}}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(each_compression_gives_the_same_files),
		fixture_test(whiteouts_concern_only_lower_layers),
		fixture_test(an_opaque_directory_over_a_link_spares_the_target),
		fixture_test(a_hard_link_keeps_what_it_linked_to),
		fixture_test(links_never_lead_out_of_the_image),
		fixture_test(devices_are_dropped_and_the_last_duplicate_wins),
		fixture_test(unsound_entries_are_refused_by_name),
		fixture_test(damaged_layers_are_refused),
		fixture_test(a_bomb_is_refused_at_its_header),
		fixture_test(a_full_disk_is_named),
		fixture_test(kits_may_share_only_directories),
		fixture_test(a_mixin_may_replace_the_workloads_files_with_a_remark),
		fixture_test(mixins_may_install_the_same_package),
		fixture_test(accounts_and_packages_are_joined),
		fixture_test(too_many_owners_are_refused),
		fixture_test(a_layer_stops_at_the_images_limits),
		fixture_test(installed_packages_are_listed),
		cmocka_unit_test(a_mixin_adds_to_the_config),
		cmocka_unit_test(a_mixin_keeps_only_its_own_config),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
