"""Puts a file's bytes into the program."""

def embed(name, src, function):
    """Makes NAME.h, which declares `std::string_view browserd::FUNCTION()`, and a library for it."""
    native.genrule(
        name = name + "_gen",
        srcs = [src],
        outs = [name + ".h", name + ".cc"],
        cmd = """
            printf '#pragma once\\n#include <string_view>\\nnamespace browserd { std::string_view %s(); }\\n' \\
                >$(location %s.h)
            {
              echo '#include <string_view>'
              echo 'static const char kBytes[] ='
              od -An -v -tx1 $< | sed 's/ /\\\\x/g; s/.*/"&"/'
              echo '; namespace browserd { std::string_view %s() { return {kBytes, sizeof kBytes - 1}; } }'
            } >$(location %s.cc)""" % (function, name, function, name),
    )
    native.cc_library(name = name, srcs = [name + ".cc"], hdrs = [name + ".h"])
