/* The files that layers leave when each is laid over the ones before. It exists only in memory. */
#pragma once

#include "core/image/layer.h"

enum {
	TREE_DEPTH_LIMIT = 256,
};

typedef struct TreeNode {
	Inode *inode;	 /* hard links share one */
	GTree *children; /* of a directory: from name to TreeNode */
	struct TreeNode *parent;
	unsigned depth;
} TreeNode;

typedef struct {
	Arena *arena;
	TreeNode *root;
	size_t directories; /* how many were ever made */
	/*
	 * The whiteouts that found nothing to remove, and so are meant for another kit's files. An
	 * opaque directory's path ends in a slash.
	 */
	ARENA_LIST(const char *) hidden;
} Tree;

Tree *tree_new(void);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/*
 * Lays @layer, which must outlive @tree, over it. A symbolic link on the way to an entry is
 * followed as it would be in the guest, so never out of the tree. Of two entries for a path, the
 * later wins.
 */
bool tree_apply(Tree *tree, const Layer *layer, GError **error);
