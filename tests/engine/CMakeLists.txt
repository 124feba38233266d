# Unoptimised, they compile several times faster. A target that needs more says so.
add_compile_options(-O0)
weir_add_subdirectories()
