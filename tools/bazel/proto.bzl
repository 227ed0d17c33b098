"""C++ messages and gRPC stubs from .proto files whose imports are relative to proto/."""

load(":cc.bzl", "library")

def cc_proto(name, src, imports = [], service = False):
    """Compiles one .proto file.

    Args:
      name: The library's name.
      src: The file.
      imports: The cc_proto targets of the files that it imports.
      service: Whether to generate gRPC stubs too.
    """
    stem = src.removesuffix(".proto")
    kinds = [".pb", ".grpc.pb"] if service else [".pb"]
    srcs = [stem + kind + ".cc" for kind in kinds]
    hdrs = [stem + kind + ".h" for kind in kinds]
    grpc = " --grpc_out=$(RULEDIR) --plugin=protoc-gen-grpc=$(execpath @conda//:bin/grpc_cpp_plugin)"
    native.filegroup(name = name + "_sources", srcs = [src] + [other + "_sources" for other in imports])
    native.genrule(
        name = name + "_gen",
        srcs = [name + "_sources", "@conda//:pixi.toml"],
        outs = srcs + hdrs,
        tools = ["@conda//:bin/protoc", "@conda//:bin/grpc_cpp_plugin"],
        cmd = "$(execpath @conda//:bin/protoc) -Iproto --cpp_out=$(RULEDIR)%s proto/%s" % (grpc if service else "", src),
    )
    library(
        name = name,
        srcs = srcs,
        hdrs = hdrs,
        includes = ["."],
        alwayslink = True,
        deps = imports + (["@conda//:grpc"] if service else []),
    )
