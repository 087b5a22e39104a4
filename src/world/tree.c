#include "world/tree.h"

#include "base/numbers.h"

#include <string.h>

int tl_datum_compare(tl_datum a, tl_datum b) {
    if (a.tag != b.tag) {
        return TL_COMPARE(a.tag, b.tag);
    }
    switch (a.tag) {
    case TL_DATUM_INTEGER:
        return TL_COMPARE(a.integer, b.integer);
    case TL_DATUM_FLOAT:
        return TL_COMPARE(a.number, b.number);
    case TL_DATUM_BOOL:
        return TL_COMPARE(a.truth, b.truth);
    case TL_DATUM_TEXT: {
        size_t shared = TL_MIN(a.count, b.count);
        int order = shared > 0 ? memcmp(a.text, b.text, shared) : 0;
        return order != 0 ? order : TL_COMPARE(a.count, b.count);
    }
    default:
        return 0;
    }
}

tl_entry *tl_tree_find(tl_entry *tree, tl_datum key) {
    while (tree != NULL) {
        int order = tl_datum_compare(key, tree->key);
        if (order == 0) {
            break;
        }
        tree = tree->below[order > 0];
    }
    return tree;
}

tl_entry *tl_tree_after(tl_entry *tree, tl_datum key) {
    tl_entry *best = NULL;
    while (tree != NULL) {
        bool after = tl_datum_compare(tree->key, key) > 0;
        best = after ? tree : best;
        tree = tree->below[!after];
    }
    return best;
}

tl_entry *tl_tree_last_integer(tl_entry *tree) {
    tl_entry *best = NULL;
    while (tree != NULL) {
        bool integer = tree->key.tag == TL_DATUM_INTEGER;
        best = integer ? tree : best;
        tree = tree->below[integer];
    }
    return best;
}

static int height_of(const tl_entry *tree) {
    return tree != NULL ? tree->height : 0;
}

static void measure(tl_entry *tree) {
    tree->height = (uint8_t)(1 + TL_MAX(height_of(tree->below[0]), height_of(tree->below[1])));
}

// Makes the entry on one side the top.
static void lift(tl_entry **tree, int side) {
    tl_entry *sinking = *tree;
    tl_entry *rising = sinking->below[side];
    sinking->below[side] = rising->below[!side];
    rising->below[!side] = sinking;
    measure(sinking);
    measure(rising);
    *tree = rising;
}

static void balance(tl_entry **tree) {
    tl_entry *top = *tree;
    int side = height_of(top->below[1]) > height_of(top->below[0]);
    tl_entry *taller = top->below[side];
    if (taller == NULL || taller->height < height_of(top->below[!side]) + 2) {
        measure(top);
        return;
    }
    if (height_of(taller->below[!side]) > height_of(taller->below[side])) {
        lift(&top->below[side], !side);
    }
    lift(tree, side);
}

// Puts an entry where the top of the tree is, or would be.
static void supplant(tl_entry **tree, tl_entry *entry) {
    entry->below[0] = *tree != NULL ? (*tree)->below[0] : NULL;
    entry->below[1] = *tree != NULL ? (*tree)->below[1] : NULL;
    *tree = entry;
}

tl_entry *tl_tree_put(tl_entry **tree, tl_entry *entry) {
    tl_entry *old = *tree;
    int order = old != NULL ? tl_datum_compare(entry->key, old->key) : 0;
    if (order == 0) {
        supplant(tree, entry);
    } else {
        old = tl_tree_put(&old->below[order > 0], entry);
    }
    balance(tree);
    return old;
}

static tl_entry *take_least(tl_entry **tree) {
    tl_entry *top = *tree;
    if (top->below[0] == NULL) {
        *tree = top->below[1];
        return top;
    }
    tl_entry *least = take_least(&top->below[0]);
    balance(tree);
    return least;
}

tl_entry *tl_tree_take(tl_entry **tree, tl_datum key) {
    tl_entry *old = *tree;
    if (old == NULL) {
        return NULL;
    }
    int order = tl_datum_compare(key, old->key);
    if (order != 0) {
        old = tl_tree_take(&old->below[order > 0], key);
    } else if (old->below[1] != NULL) {
        supplant(tree, take_least(&old->below[1]));
    } else {
        *tree = old->below[0];
        return old;
    }
    balance(tree);
    return old;
}
