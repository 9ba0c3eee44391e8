subdir('finetune')
subdir('python')
