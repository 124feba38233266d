weir_add_subdirectories()

# Each broker's folder is the library weir_FOLDER.
get_directory_property(folders SUBDIRECTORIES)
list(TRANSFORM folders REPLACE ".*/" weir_)
list(REMOVE_ITEM folders weir_common)
weir_add_library(weir_brokers SOURCES registry.cc PUBLIC weir_broker_common PRIVATE ${folders})
