data_dep = declare_dependency(dependencies: [common_dep, channel_dep])
