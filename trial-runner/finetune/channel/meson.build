channel_dep = declare_dependency(
  link_with: static_library('channel', 'channel.c', dependencies: common_dep),
  dependencies: common_dep)
