search_dep = declare_dependency(dependencies: [common_dep])
