#include "ptx/lexer.h"

#include "base/number.h"

enum { DEEPEST_EXPRESSION = 32 };

static bool is_name_part(char c)
{
    return is_letter(c) || is_digit(c) || c == '_' || c == '$' || c == '%';
}

static const char *count_line(struct lexer *lexer, const char *at)
{
    if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
        lexer->line++;
        lexer->line_start = at + 1;
    }
    return at + 1;
}

/* Spaces, comments, and the lines that a preprocessor leaves. */
static const char *skip_blanks(struct lexer *lexer, const char *at)
{
    for (;;) {
        if (is_space(*at)) {
            at = count_line(lexer, at);
        } else if (*at == '#' || (*at == '/' && at[1] == '/')) {
            if (after_prefix(at, "// begin inline asm") || after_prefix(at, "// end inline asm"))
                lexer->is_in_assembly = at[3] == 'b';
            at += strcspn(at, "\r\n");
        } else if (*at == '/' && at[1] == '*') {
            for (at += 2; *at && !(*at == '*' && at[1] == '/');)
                at = count_line(lexer, at);
            at += *at ? 2 : 0;
        } else {
            return at;
        }
    }
}

/* A word takes its modifiers along, as in `ld.shared::cta.f32`; a directive ends at the next dot. */
static const char *name_end(const char *at, bool with_dots)
{
    for (at++;; at++) {
        if (*at == ':' && at[1] == ':')
            at++;
        else if (!is_name_part(*at) && !(with_dots && *at == '.'))
            return at;
    }
}

static const char *number_end(const char *start)
{
    const char *at = start;
    bool is_decimal = !is_letter(start[1]) || to_lower(start[1]) == 'e';
    while (is_letter(*at) || is_digit(*at) || *at == '.' ||
           (is_decimal && (*at == '-' || *at == '+') && to_lower(at[-1]) == 'e'))
        at++;
    return at;
}

static const char *string_end(const char *at)
{
    for (at++; *at && *at != '"' && *at != '\n' && *at != '\r'; at++)
        at += *at == '\\' && (at[1] == '"' || at[1] == '\\');
    return at + (*at == '"');
}

void gpuperf_priv_lexer_next(struct lexer *lexer)
{
    const char *start = skip_blanks(lexer, lexer->token.text + lexer->token.length), *end = start;
    enum token_kind kind = TOKEN_END;
    if (is_digit(*start))
        kind = TOKEN_NUMBER, end = number_end(start);
    else if (is_name_part(*start))
        kind = TOKEN_WORD, end = name_end(start, true);
    else if (*start == '.' && is_name_part(start[1]))
        kind = TOKEN_DIRECTIVE, end = name_end(start, false);
    else if (*start == '"')
        kind = TOKEN_STRING, end = string_end(start);
    else if (*start)
        kind = TOKEN_MARK, end = start + 1 + ((*start == '<' || *start == '>') && start[1] == *start);
    lexer->token = (struct token){kind, (uint32_t)(end - start), start};
}

struct lexer gpuperf_priv_lexer_start(const char *text, const char *source)
{
    struct lexer lexer = {.token.text = text, .source = source, .line_start = text, .line = 1};
    gpuperf_priv_lexer_next(&lexer);
    return lexer;
}

void gpuperf_priv_lexer_complain(const struct lexer *lexer, const char *wanted, gpuperf_error *error)
{
    struct place place = here(lexer);
    if (lexer->token.kind == TOKEN_END)
        gpuperf_priv_report(error, GPUPERF_ERROR_PARSE, &place, "expected %s, but the text ends", wanted);
    else
        gpuperf_priv_report(error, GPUPERF_ERROR_PARSE, &place, "expected %s, not \"%.*s\"", wanted,
                            SHOWN(lexer->token));
}

/* Most of a file is other kernels, so this looks at few characters and makes no tokens. */
gpuperf_status gpuperf_priv_lexer_skip_braces(struct lexer *lexer, gpuperf_error *error)
{
    struct place opening = here(lexer);
    const char *at = lexer->token.text + 1;
    for (size_t depth = 1; depth;) {
        at += strcspn(at, "{}/\"\r\n");
        if (!*at)
            return FAIL_AT(error, GPUPERF_ERROR_PARSE, opening, "this \"{\" is never closed; is the text cut short?");
        depth += (size_t)(*at == '{') - (size_t)(*at == '}');
        if (*at == '/' && (at[1] == '/' || at[1] == '*'))
            at = skip_blanks(lexer, at);
        else
            at = *at == '"' ? string_end(at) : count_line(lexer, at);
    }
    lexer->token = (struct token){.text = at};
    gpuperf_priv_lexer_next(lexer);
    return GPUPERF_OK;
}

gpuperf_status gpuperf_priv_lexer_skip_statement(struct lexer *lexer, gpuperf_error *error)
{
    while (lexer->token.kind != TOKEN_END && !at(lexer, ";") && !at(lexer, "}"))
        take(lexer);
    EXPECT_MARK(lexer, ";");
    return GPUPERF_OK;
}

static bool read_digits(const char *at, const char *end, uint64_t base, uint64_t *value)
{
    *value = 0;
    if (at == end)
        return false;
    for (; at < end; at++) {
        uint64_t digit = is_digit(*at) ? (uint64_t)(*at - '0') : (uint64_t)(to_lower(*at) - 'a' + 10);
        if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return true;
}

static bool read_literal(struct token token, struct literal *value)
{
    const char *text = token.text, *end = text + token.length;
    int prefix = text[0] == '0' && token.length > 2 ? to_lower(text[1]) : 0;
    value->kind = prefix == 'f' ? LITERAL_SINGLE : prefix == 'd' ? LITERAL_DOUBLE : LITERAL_INTEGER;
    if (value->kind != LITERAL_INTEGER)
        return token.length == (prefix == 'f' ? 10U : 18U) && read_digits(text + 2, end, 16, &value->bits);
    end -= to_lower(end[-1]) == 'u';
    if (prefix == 'x' || prefix == 'b')
        return read_digits(text + 2, end, prefix == 'x' ? 16 : 2, &value->bits);
    if (text + strspn(text, "0123456789") == end)
        return read_digits(text, end, text[0] == '0' ? 8 : 10, &value->bits);
    struct decimal number;
    if (gpuperf_priv_decimal_read(text, &number) != end)
        return false;
    double real = gpuperf_priv_decimal_value(&number, 0);
    value->kind = LITERAL_DOUBLE;
    memcpy(&value->bits, &real, sizeof real);
    return true;
}

static int precedence_of(struct token token)
{
    static const char *const LEVELS[] = {"|", "^", "&", "<>", "+-", "*/"};
    bool is_shift = token.length == 2;
    for (int level = 0; token.kind == TOKEN_MARK && level < (int)COUNT_OF(LEVELS); level++) {
        if (strchr(LEVELS[level], *token.text) && is_shift == (LEVELS[level][0] == '<'))
            return level + 1;
    }
    return 0;
}

static uint64_t apply(char mark, uint64_t a, uint64_t b)
{
    switch (mark) {
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case '<':
        return a << (b & 63);
    case '>':
        return (uint64_t)((int64_t)a >> (b & 63));
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    default:
        return b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b);
    }
}

static gpuperf_status read_expression(struct lexer *lexer, int above, int depth, struct literal *value,
                                      gpuperf_error *error);

static gpuperf_status read_term(struct lexer *lexer, int depth, struct literal *value, gpuperf_error *error)
{
    if (depth > DEEPEST_EXPRESSION)
        return FAIL_AT(error, GPUPERF_ERROR_LIMIT, here(lexer), "a constant nests deeper than %d", DEEPEST_EXPRESSION);
    if (accept(lexer, "(")) {
        TRY(read_expression(lexer, 0, depth + 1, value, error));
        EXPECT_MARK(lexer, ")");
    } else if (lexer->token.kind == TOKEN_MARK && strchr("+-~!", *lexer->token.text)) {
        char mark = *take(lexer).text;
        TRY(read_term(lexer, depth + 1, value, error));
        if (mark == '-' && value->kind != LITERAL_INTEGER)
            value->bits ^= UINT64_C(1) << (value->kind == LITERAL_SINGLE ? 31 : 63);
        else if (mark != '+')
            value->bits = mark == '-' ? 0 - value->bits : mark == '~' ? ~value->bits : !value->bits;
    } else if (accept(lexer, "WARP_SZ")) {
        *value = (struct literal){LITERAL_INTEGER, 32};
    } else if (lexer->token.kind == TOKEN_NUMBER && read_literal(lexer->token, value)) {
        take(lexer);
    } else {
        return fail_expected(lexer, "a number of at most 64 bits", error);
    }
    return GPUPERF_OK;
}

static gpuperf_status read_expression(struct lexer *lexer, int above, int depth, struct literal *value,
                                      gpuperf_error *error)
{
    TRY(read_term(lexer, depth, value, error));
    for (int level; (level = precedence_of(lexer->token)) > above;) {
        struct place place = here(lexer);
        char mark = *take(lexer).text;
        struct literal right;
        TRY(read_expression(lexer, level, depth + 1, &right, error));
        if (value->kind != LITERAL_INTEGER || right.kind != LITERAL_INTEGER)
            return FAIL_AT(error, GPUPERF_ERROR_PARSE, place, "only whole constants can be combined");
        if (mark == '/' && !right.bits)
            return FAIL_AT(error, GPUPERF_ERROR_PARSE, place, "division by zero");
        value->bits = apply(mark, value->bits, right.bits);
    }
    return GPUPERF_OK;
}

gpuperf_status gpuperf_priv_lexer_constant(struct lexer *lexer, struct literal *value, gpuperf_error *error)
{
    return read_expression(lexer, 0, 0, value, error);
}

gpuperf_status gpuperf_priv_lexer_count(struct lexer *lexer, uint64_t most, uint64_t *count, gpuperf_error *error)
{
    struct literal value;
    if (lexer->token.kind != TOKEN_NUMBER || !read_literal(lexer->token, &value) || value.kind != LITERAL_INTEGER)
        return fail_expected(lexer, "a whole number", error);
    if (value.bits > most)
        return FAIL_AT(error, GPUPERF_ERROR_LIMIT, here(lexer), "%" PRIu64 " is over the limit of %" PRIu64, value.bits,
                       most);
    *count = value.bits;
    take(lexer);
    return GPUPERF_OK;
}
