test_programs += {'common': {'sources': files('common_test.c')}}
