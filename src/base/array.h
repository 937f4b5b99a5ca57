/* GLib's arrays, with their element types named. */
#ifndef BC_BASE_ARRAY_H
#define BC_BASE_ARRAY_H

#include <glib.h>

#define BC_ARRAY_OF(type) g_array_new(FALSE, FALSE, sizeof(type))

/* Replaces an empty array by one with room for `count` elements. One that grows to a large size
 * instead leaves holes in the heap. */
static inline void bc_array_make_room(GArray **array, guint count, GDestroyNotify clear)
{
    GArray *roomy = g_array_sized_new(FALSE, FALSE, g_array_get_element_size(*array), count);
    g_array_set_clear_func(roomy, clear);
    g_array_unref(*array);
    *array = roomy;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type takes none. */

/* Runs the next statement with `item` pointing at each element of a GArray, which must not grow
 * meanwhile. */
#define BC_EACH(type, item, array)                                                                 \
    for (type *item = (array)->len ? &g_array_index(array, type, 0) : NULL; item;                  \
         item = item == &g_array_index(array, type, (array)->len - 1) ? NULL : item + 1)

/* The same for the pointers in a GPtrArray, of which none is NULL. */
#define BC_EACH_POINTER(type, item, array)                                                         \
    for (guint item##_at = 0, item##_once = 1; item##_once; item##_once = 0)                       \
        for (type * item; item##_at < (array)->len && (item = (array)->pdata[item##_at]);          \
             item##_at++)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Appends its other arguments to a GArray of uint64_t. */
#define BC_APPEND_WORDS(array, ...)                                                                \
    g_array_append_vals(array, (const uint64_t[]){__VA_ARGS__},                                    \
                        sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

#define BC_SWAP(a, b)                                                                              \
    do {                                                                                           \
        const __typeof__(a) was_ = (a);                                                            \
        (a) = (b);                                                                                 \
        (b) = was_;                                                                                \
    } while (0)

/* -1, 0 or 1, for sorting. */
#define BC_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
