#include "support/support.h"

static const TTest *tests[512];
static size_t test_count;

void register_test(const TTest *test)
{
    if (test_count == LENGTH(tests))
        abort();
    tests[test_count++] = test;
}

int main(int argc, char **argv)
{
    (void)argc;
    Suite *suite = suite_create(argv[0]);
    TCase *all = tcase_create("all");
    tcase_set_timeout(all, 300);
    tcase_add_checked_fixture(all, NULL, free_kept);
    for (size_t i = 0; i < test_count; i++)
        tcase_add_test(all, tests[i]);
    suite_add_tcase(suite, all);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed || !test_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
