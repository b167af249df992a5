#include "core/image/tree.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

enum {
	LINK_LIMIT = 40,
	STEP_LIMIT = 4 * TREE_DEPTH_LIMIT,
};

typedef enum {
	WALK_LITERAL, /* follows no link */
	WALK_FOLLOW,
	WALK_MAKE, /* also makes missing directories */
} WalkMode;

typedef struct {
	Tree *tree;
	WalkMode mode;
	unsigned links, steps;
	const char *problem;
} Walk;

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* With no @inode, the node is a directory that the layers only imply. */
static TreeNode *node_new(Tree *tree, TreeNode *parent, Inode *inode)
{
	if (!inode) {
		inode = arena_make(tree->arena, Inode);
		inode->mode = S_IFDIR | 0755;
	}
	TreeNode *node = arena_make(tree->arena, TreeNode);
	*node = (TreeNode){ inode, NULL, parent ? parent : node, parent ? parent->depth + 1 : 0 };
	if (S_ISDIR(inode->mode)) {
		node->children = g_tree_new(compare_names);
		arena_defer(tree->arena, (GDestroyNotify)g_tree_unref, node->children);
		tree->directories++;
	}
	return node;
}

Tree *tree_new(void)
{
	Arena *arena = arena_new();
	Tree *tree = arena_make(arena, Tree);
	tree->arena = arena;
	tree->root = node_new(tree, NULL, NULL);
	return tree;
}

void tree_free(Tree *tree)
{
	arena_free(tree->arena);
}

static TreeNode *stop(Walk *walk, const char *problem)
{
	walk->problem = problem;
	return NULL;
}

static TreeNode *add_child(Walk *walk, TreeNode *parent, const char *name, Inode *inode)
{
	if (strlen(name) > NAME_MAX)
		return stop(walk, _("a name is longer than 255 bytes"));
	if (parent->depth >= TREE_DEPTH_LIMIT)
		return stop(walk, _("it is nested too deeply"));
	if (walk->tree->directories > IMAGE_ENTRY_LIMIT)
		return stop(walk, _("the image has too many directories"));
	TreeNode *node = node_new(walk->tree, parent, inode);
	g_tree_replace(parent->children, arena_strdup(walk->tree->arena, name), node);
	return node;
}

static TreeNode *descend(Walk *walk, TreeNode *node, const char *path, size_t length);

static TreeNode *enter(Walk *walk, TreeNode *directory, const char *name)
{
	if (g_str_equal(name, "."))
		return directory;
	if (g_str_equal(name, ".."))
		return directory->parent;

	TreeNode *node = g_tree_lookup(directory->children, name);
	if (!node)
		return walk->mode == WALK_MAKE ? add_child(walk, directory, name, NULL) : NULL;
	const char *target = node->inode->target;
	if (!target || walk->mode == WALK_LITERAL)
		return node->children ? node : stop(walk, _("its parent is not a directory"));
	if (++walk->links > LINK_LIMIT)
		return stop(walk, _("the links on its way form a loop"));
	return descend(walk, *target == '/' ? walk->tree->root : directory, target, strlen(target));
}

/* The directory at the first @length bytes of @path, from @node. */
static TreeNode *descend(Walk *walk, TreeNode *node, const char *path, size_t length)
{
	char name[NAME_MAX + 2];
	for (const char *end = path + length; node && path < end;) {
		const size_t size = strcspn(path, "/");
		if (++walk->steps > STEP_LIMIT)
			return stop(walk, _("it is nested too deeply"));
		g_strlcpy(name, path, MIN(size + 1, sizeof name));
		node = size > 0 ? enter(walk, node, name) : node;
		path += MIN(size + 1, (size_t)(end - path));
	}
	return node;
}

/* The directory that holds @path, whose last part is then *@name. */
static TreeNode *find_parent(Walk *walk, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	*name = slash ? slash + 1 : path;
	return descend(walk, walk->tree->root, path, slash ? (size_t)(slash - path) : 0);
}

/* It follows no link, since the same layer may put a directory in that link's place. */
static void apply_whiteout(Tree *tree, const LayerEntry *entry)
{
	Walk walk = { tree, WALK_LITERAL };
	if (entry->kind == ENTRY_OPAQUE) {
		const TreeNode *node = descend(&walk, tree->root, entry->path, strlen(entry->path));
		if (node)
			g_tree_remove_all(node->children);
		*arena_append(tree->arena, &tree->hidden) =
			arena_printf(tree->arena, "%s/", entry->path);
		return;
	}
	const char *name = NULL;
	const TreeNode *parent = find_parent(&walk, entry->path, &name);
	if (!parent || !g_tree_remove(parent->children, name))
		*arena_append(tree->arena, &tree->hidden) = entry->path;
}

static Inode *find_original(Tree *tree, const char *path)
{
	const char *name = NULL;
	const TreeNode *parent = find_parent(&(Walk){ tree, WALK_FOLLOW }, path, &name);
	const TreeNode *node = parent ? g_tree_lookup(parent->children, name) : NULL;
	return node && !node->children ? node->inode : NULL;
}

static void apply_entry(Walk *walk, const LayerEntry *entry)
{
	const char *name = NULL;
	TreeNode *parent = find_parent(walk, entry->path, &name);
	if (!parent)
		return;
	if (entry->kind == ENTRY_DROPPED) {
		g_tree_remove(parent->children, name);
		return;
	}
	Inode *inode = entry->original ? find_original(walk->tree, entry->original) : entry->inode;
	TreeNode *present = *name ? g_tree_lookup(parent->children, name) : parent;
	if (!inode)
		stop(walk, _("it is a hard link to something that is not a file of the image"));
	else if (present && present->children && S_ISDIR(inode->mode))
		present->inode = inode;
	else if (*name)
		add_child(walk, parent, name, inode);
	else
		stop(walk, _("the root must be a directory"));
}

static bool is_whiteout(const LayerEntry *entry)
{
	return entry->kind == ENTRY_WHITEOUT || entry->kind == ENTRY_OPAQUE;
}

bool tree_apply(Tree *tree, const Layer *layer, GError **error)
{
	/* Wherever they stand in the layer, whiteouts concern only the layers below. */
	LIST_EACH(entry, layer->entries)
		if (is_whiteout(entry))
			apply_whiteout(tree, entry);

	LIST_EACH(entry, layer->entries) {
		Walk walk = { tree, WALK_MAKE };
		if (!is_whiteout(entry))
			apply_entry(&walk, entry);
		if (walk.problem)
			return error_set(error, ERROR_INVALID, _("cannot place /%s: %s"),
					 entry->path, walk.problem);
	}
	return true;
}
