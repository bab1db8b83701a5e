// A table of kernels is defined once in the namespace of each instruction set, and one is chosen when the program runs.
#pragma once

#include "built_instruction_sets.h" // PL_FOR_EACH_INSTRUCTION_SET, which cmake/instruction_sets.cmake writes.

#include <cstdlib>
#include <string_view>

#define PL_DECLARE_TABLE(set, Table, name)                                                                             \
    inline namespace set {                                                                                             \
    extern const Table name;                                                                                           \
    }

#define PL_RETURN_TABLE_IF_CHOSEN(set, chosen, name)                                                                   \
    if ((chosen) == #set) {                                                                                            \
        return set::name;                                                                                              \
    }

/// Declares the tables `name`, and `name_for(instruction_set)`, which gives that of an executor's instruction set.
#define PL_DECLARE_FOR_EACH_INSTRUCTION_SET(Table, name)                                                               \
    namespace pl {                                                                                                     \
    PL_FOR_EACH_INSTRUCTION_SET(PL_DECLARE_TABLE, Table, name)                                                         \
    inline const Table& name##_for(std::string_view chosen) {                                                          \
        PL_FOR_EACH_INSTRUCTION_SET(PL_RETURN_TABLE_IF_CHOSEN, chosen, name)                                           \
        std::abort();                                                                                                  \
    }                                                                                                                  \
    }
