/* From the names that people type to ids. */
#include "base/text.h"
#include "device/catalog.h"

struct plain_name {
    char text[MAX_ID_BYTES + 1];
};

static bool is_name_character(char c)
{
    return is_letter(c) || is_digit(c) || (unsigned char)c >= 0x80;
}

/* Lower case, without punctuation, the makers' brand words, or the features after the colon of gfx942:xnack-. */
static struct plain_name plain_name(const char *name)
{
    static const char *const BRANDS[] = {"nvidia", "geforce", "tesla", "amd", "instinct", "radeon"};
    struct plain_name plain = {{0}};
    size_t length = 0;
    while (*name && *name != ':' && length < MAX_ID_BYTES) {
        size_t word = length;
        for (; is_name_character(*name) && length < MAX_ID_BYTES; name++)
            plain.text[length++] = to_lower(*name);
        plain.text[length] = '\0';
        if (length == word)
            name++;
        for (size_t i = 0; i < COUNT_OF(BRANDS); i++)
            length = same_text(plain.text + word, BRANDS[i]) ? word : length;
    }
    plain.text[length] = '\0';
    return plain;
}

/* Called with each name of a device; true ends the search. */
typedef bool name_visitor(const char *name, const char *id, void *context);

static bool visit_entry(const struct entry *entry, name_visitor *visit, void *context)
{
    if (visit(entry->id, entry->id, context))
        return true;
    for (fact_id id = FACT_DRIVER_NAME; id <= FACT_ALIASES; id++) {
        const struct fact *names = gpuperf_priv_entry_fact(entry, id);
        for (size_t i = 0; names && i < names->count; i++) {
            if (visit(((const char *const *)names->items)[i], entry->id, context))
                return true;
        }
    }
    return false;
}

/* The user's latest entries come first, so their names win. Returns the id at which the search ended. */
static const char *visit_all(const entry_list *entries, name_visitor *visit, void *context)
{
    for (size_t i = entries->count; i-- > 0;) {
        if (visit_entry(&entries->items[i], visit, context))
            return entries->items[i].id;
    }
    for (const struct builtin *builtin = gpuperf_priv_builtins;
         builtin < gpuperf_priv_builtins + gpuperf_priv_builtin_count; builtin++) {
        if (!builtin->is_template && visit(builtin->id, builtin->id, context))
            return builtin->id;
        for (const char *const *name = builtin->names; *name; name++) {
            if (visit(*name, builtin->id, context))
                return builtin->id;
        }
    }
    return NULL;
}

static bool is_exact_id(const char *name, const char *id, void *wanted)
{
    return name == id && same_text(id, *(const char **)wanted);
}

static bool has_plain_name(const char *name, const char *id, void *wanted)
{
    (void)id;
    const struct plain_name *plain = wanted;
    return plain->text[0] && same_text(plain_name(name).text, plain->text);
}

static bool try_suggestion(const char *name, const char *id, void *suggestion)
{
    gpuperf_priv_suggest_try(suggestion, plain_name(name).text, id);
    return false;
}

const struct builtin *gpuperf_priv_builtin_find(const char *id)
{
    for (size_t i = 0; i < gpuperf_priv_builtin_count; i++) {
        if (same_text(gpuperf_priv_builtins[i].id, id))
            return &gpuperf_priv_builtins[i];
    }
    return NULL;
}

bool gpuperf_priv_entry_is_named(const struct entry *entry, const char *name)
{
    struct plain_name plain = plain_name(name);
    return same_text(entry->id, name) || visit_entry(entry, has_plain_name, &plain);
}

struct suggestion gpuperf_priv_suggest_id(const entry_list *entries, const char *name)
{
    struct plain_name plain = plain_name(name);
    struct suggestion suggestion = gpuperf_priv_suggest_for(plain.text);
    (void)visit_all(entries, try_suggestion, &suggestion);
    suggestion.typed = name;
    return suggestion;
}

gpuperf_status gpuperf_priv_id_for_name(const entry_list *entries, const char *name, const char **id,
                                        gpuperf_error *error)
{
    struct plain_name plain = plain_name(name);
    *id = visit_all(entries, is_exact_id, &name);
    if (!*id)
        *id = visit_all(entries, has_plain_name, &plain);
    if (!*id)
        return FAIL(error, GPUPERF_ERROR_NOT_FOUND, "unknown device \"%.100s\"%s", name,
                    gpuperf_priv_suggest_id(entries, name).hint);
    return GPUPERF_OK;
}
