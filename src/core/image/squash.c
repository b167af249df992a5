#include "core/image/squash.h"

#include <sqfs/compressor.h>
#include <sqfs/dir_writer.h>
#include <sqfs/error.h>
#include <sqfs/id_table.h>
#include <sqfs/inode.h>
#include <sqfs/io.h>
#include <sqfs/meta_writer.h>
#include <sqfs/xattr_writer.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

#define NONE UINT32_MAX

enum {
	BLOCK_SIZE = SQFS_DEFAULT_BLOCK_SIZE,
	BLOCK_IS_PLAIN = 1 << 24,
	ID_LIMIT = 4096,
};

/* Functions that give an int give 0 or a libsquashfs error. */
typedef struct {
	sqfs_file_t file;
	int fd;
	uint64_t size;
	sqfs_super_t super;
	sqfs_compressor_t *compressor;
	sqfs_meta_writer_t *inodes, *listings;
	sqfs_dir_writer_t *directories;
	sqfs_id_table_t *ids;
	sqfs_xattr_writer_t *attributes;
} Squash;

static int file_write_at(sqfs_file_t *file, sqfs_u64 offset, const void *data, size_t size)
{
	Squash *squash = (Squash *)file;
	squash->size = MAX(squash->size, offset + size);
	return lseek(squash->fd, (off_t)offset, SEEK_SET) >= 0 &&
			       fd_write_all(squash->fd, data, size)
		       ? 0
		       : SQFS_ERROR_IO;
}

static sqfs_u64 file_get_size(const sqfs_file_t *file)
{
	return ((const Squash *)file)->size;
}

#define CHILD_EACH(item, node)                                                                     \
	for (GTreeNode *item = (node)->children ? g_tree_node_first((node)->children) : NULL;      \
	     item; (item) = g_tree_node_next(item))

static void number_inodes(Squash *squash, const TreeNode *node)
{
	CHILD_EACH(child, node)
	number_inodes(squash, g_tree_node_value(child));
	if (node->inode->links++ == 0)
		node->inode->number = ++squash->super.inode_count;
}

static int add_attributes(Squash *squash, const Inode *inode, sqfs_u32 *index)
{
	*index = NONE;
	if (inode->attributes.count == 0)
		return 0;
	int status = sqfs_xattr_writer_begin(squash->attributes, 0);
	LIST_EACH(attribute, inode->attributes)
		if (status == 0)
			status = sqfs_xattr_writer_add(squash->attributes, attribute->name,
						       attribute->value, attribute->size);
	return status ? status : sqfs_xattr_writer_end(squash->attributes, index);
}

static sqfs_inode_generic_t *record_new(SQFS_INODE_TYPE type, size_t payload)
{
	sqfs_inode_generic_t *record = g_malloc0(sizeof *record + payload);
	record->base.type = type;
	record->payload_bytes_available = record->payload_bytes_used = (sqfs_u32)payload;
	return record;
}

static sqfs_inode_generic_t *describe_file(const Inode *inode, sqfs_u32 attributes)
{
	const size_t blocks = (inode->size + BLOCK_SIZE - 1) / BLOCK_SIZE;
	sqfs_inode_generic_t *record = record_new(SQFS_INODE_EXT_FILE, blocks * sizeof(sqfs_u32));
	record->data.file_ext = (sqfs_inode_file_ext_t){ .blocks_start = inode->offset,
							 .file_size = inode->size,
							 .nlink = inode->links,
							 .fragment_idx = NONE,
							 .xattr_idx = attributes };
	for (size_t i = 0; i < blocks; i++)
		record->extra[i] = BLOCK_IS_PLAIN | MIN(BLOCK_SIZE, inode->size - i * BLOCK_SIZE);
	return record;
}

static sqfs_inode_generic_t *describe_special(const Inode *inode)
{
	const size_t length = inode->target ? strlen(inode->target) : 0;
	sqfs_inode_generic_t *record =
		record_new(inode->target ? SQFS_INODE_SLINK : SQFS_INODE_FIFO, length);
	if (inode->target) {
		record->data.slink = (sqfs_inode_slink_t){ inode->links, (sqfs_u32)length };
		memcpy(record->extra, inode->target, length);
	} else {
		record->data.ipc.nlink = inode->links;
	}
	return record;
}

static int write_listing(Squash *squash, const TreeNode *node)
{
	int status = sqfs_dir_writer_begin(squash->directories, 0);
	CHILD_EACH(child, node)
	{
		const Inode *inode = ((const TreeNode *)g_tree_node_value(child))->inode;
		if (status == 0)
			status = sqfs_dir_writer_add_entry(squash->directories,
							   g_tree_node_key(child), inode->number,
							   inode->reference, (sqfs_u16)inode->mode);
	}
	return status ? status : sqfs_dir_writer_end(squash->directories);
}

static int index_id(Squash *squash, uint32_t id, sqfs_u16 *index)
{
	/* The library searches its table from the start each time. */
	const int status = sqfs_id_table_id_to_index(squash->ids, id, index);
	return status == 0 && *index >= ID_LIMIT ? SQFS_ERROR_OVERFLOW : status;
}

static int write_record(Squash *squash, Inode *inode, sqfs_inode_generic_t *record)
{
	sqfs_u64 block = 0;
	sqfs_u32 offset = 0;
	sqfs_meta_writer_get_position(squash->inodes, &block, &offset);
	inode->reference = block << 16 | offset;
	inode->written = true;

	record->base.mode = (sqfs_u16)inode->mode;
	record->base.mod_time = inode->modified;
	record->base.inode_number = inode->number;
	int status = index_id(squash, inode->uid, &record->base.uid_idx);
	if (status == 0)
		status = index_id(squash, inode->gid, &record->base.gid_idx);
	return status ? status : sqfs_meta_writer_write_inode(squash->inodes, record);
}

/* Children come first, since a listing says where their inodes are. */
static int write_node(Squash *squash, const TreeNode *node)
{
	Inode *inode = node->inode;
	if (inode->written)
		return 0;
	int status = 0;
	CHILD_EACH(child, node)
	if ((status = write_node(squash, g_tree_node_value(child))))
		return status;

	sqfs_u32 attributes = NONE;
	if ((status = add_attributes(squash, inode, &attributes)) ||
	    (node->children && (status = write_listing(squash, node))))
		return status;
	g_autofree sqfs_inode_generic_t *record =
		node->children ? sqfs_dir_writer_create_inode(squash->directories, 0, attributes,
							      node->parent->inode->number)
		: S_ISREG(inode->mode) ? describe_file(inode, attributes)
				       : describe_special(inode);
	return record ? write_record(squash, inode, record) : SQFS_ERROR_ALLOC;
}

static int start(Squash *squash)
{
	sqfs_compressor_config_t config;
	int status = 0;
	if ((status = sqfs_super_init(&squash->super, BLOCK_SIZE, 0, SQFS_COMP_LZ4)) ||
	    (status = sqfs_compressor_config_init(&config, SQFS_COMP_LZ4, BLOCK_SIZE, 0)) ||
	    (status = sqfs_compressor_create(&config, &squash->compressor)) ||
	    (status = squash->compressor->write_options(squash->compressor, &squash->file)) < 0)
		return status;
	squash->super.flags |= SQFS_FLAG_COMPRESSOR_OPTIONS | SQFS_FLAG_UNCOMPRESSED_DATA;

	squash->inodes = sqfs_meta_writer_create(&squash->file, squash->compressor, 0);
	squash->listings = sqfs_meta_writer_create(&squash->file, squash->compressor,
						   SQFS_META_WRITER_KEEP_IN_MEMORY);
	squash->directories = sqfs_dir_writer_create(squash->listings, 0);
	squash->ids = sqfs_id_table_create(0);
	squash->attributes = sqfs_xattr_writer_create(0);
	return squash->inodes && squash->listings && squash->directories && squash->ids &&
			       squash->attributes
		       ? 0
		       : SQFS_ERROR_ALLOC;
}

static int write_tables(Squash *squash, const Tree *tree)
{
	sqfs_super_t *super = &squash->super;
	int status = 0;
	number_inodes(squash, tree->root);
	super->inode_table_start = squash->size;
	if ((status = write_node(squash, tree->root)) ||
	    (status = sqfs_meta_writer_flush(squash->inodes)) ||
	    (status = sqfs_meta_writer_flush(squash->listings)))
		return status;

	super->root_inode_ref = tree->root->inode->reference;
	super->directory_table_start = squash->size;
	if ((status = sqfs_meta_write_write_to_file(squash->listings)) ||
	    (status = sqfs_id_table_write(squash->ids, &squash->file, super, squash->compressor)) ||
	    (status = sqfs_xattr_writer_flush(squash->attributes, &squash->file, super,
					      squash->compressor)))
		return status;
	super->bytes_used = squash->size;
	return sqfs_super_write(super, &squash->file);
}

static int write_hidden(Squash *squash, const Tree *tree)
{
	g_autoptr(GString) list = g_string_new(NULL);
	LIST_EACH(path, tree->hidden)
		g_string_append_len(list, *path, (gssize)strlen(*path) + 1);
	while ((squash->size + list->len) % SQFS_DEVBLK_SIZE != 0)
		g_string_append_c(list, '\0');
	return file_write_at(&squash->file, squash->size, list->str, list->len);
}

bool squash_finish(int fd, uint64_t end, const Tree *tree, GError **error)
{
	Squash squash = { { .write_at = file_write_at, .get_size = file_get_size }, fd, end };
	int status = 0;
	if ((status = start(&squash)) == 0 && (status = write_tables(&squash, tree)) == 0)
		status = write_hidden(&squash, tree);

	if (status == SQFS_ERROR_IO)
		error_set_errno(error, _("cannot write to the cache"));
	else if (status == SQFS_ERROR_OVERFLOW)
		error_set(error, ERROR_INVALID, _("the image has more than %d owners and groups"),
			  ID_LIMIT);
	else if (status)
		error_set(error, ERROR_FAILED, _("libsquashfs failed with code %d"), status);

	void *const parts[] = { squash.attributes, squash.ids,	  squash.directories,
				squash.listings,   squash.inodes, squash.compressor };
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		sqfs_destroy(parts[i]);
	return status == 0;
}
