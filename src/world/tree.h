// The pairs of one table of data, as an AVL tree. Its order is that of the keys alone, no choice of
// keys makes it slow, and entries go in and out with no allocation, as undoing needs.
#ifndef TL_WORLD_TREE_H
#define TL_WORLD_TREE_H

#include <tellus/data.h>

// NULL is the empty tree.
typedef struct tl_entry {
    struct tl_entry *below[2]; // lesser keys, and greater
    tl_datum key;
    tl_datum value;
    uint8_t height;
    char text[]; // of the key and the value
} tl_entry;

// The order of keys. What is no key is told apart by its tag alone.
int tl_datum_compare(tl_datum a, tl_datum b);

// Each gives NULL where there is no such entry. No key is NaN.
tl_entry *tl_tree_find(tl_entry *tree, tl_datum key);
tl_entry *tl_tree_after(tl_entry *tree, tl_datum key);
tl_entry *tl_tree_last_integer(tl_entry *tree);

// These give the entry that had the key, which is no longer in the tree.
tl_entry *tl_tree_put(tl_entry **tree, tl_entry *entry);
tl_entry *tl_tree_take(tl_entry **tree, tl_datum key);

#endif
