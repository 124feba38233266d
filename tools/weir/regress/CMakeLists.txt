weir_add_subdirectories()
