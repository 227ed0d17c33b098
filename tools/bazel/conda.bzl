"""Exposes the pixi environment (compilers, tools, libraries) as @conda."""

def _conda_env_impl(ctx):
    prefix = str(ctx.workspace_root.get_child("tools/toolchain/.pixi").realpath) + "/envs/default"
    if not ctx.path(prefix + "/bin/clang").exists:
        fail("The toolchain is not installed: run Bazel through tools/bazelw")

    # An input of every compile, link and protoc action: a new pin of the default environment rebuilds all.
    ctx.file("pixi.toml", ctx.read(Label("//tools:toolchain/pixi.toml")).partition("[feature.")[0].rpartition("\n\n")[0])
    ctx.file("prefix.bzl", "PREFIX = %r\n" % prefix)
    for tool in ["esbuild", "grpc_cpp_plugin", "grpcurl", "openssl", "protoc"]:
        ctx.symlink(prefix + "/bin/" + tool, "bin/" + tool)
    absl = sorted([
        "-l" + f.basename[len("lib"):-len(".so")]
        for f in ctx.path(prefix + "/lib").readdir()
        if f.basename.startswith("libabsl_") and f.basename.endswith(".so")
    ])
    ctx.template("BUILD.bazel", Label("//tools/bazel:conda.BUILD.tpl"), {"%{absl}": " ".join(absl)})

conda_env = repository_rule(implementation = _conda_env_impl)
