#!/bin/sh
# Installs the committed tree in each way that a user can, outside the checkout, and runs the main job.
# PROFILE=dev makes it quicker. It needs a virtual environment with onnxruntime to be active.
set -eu

profile=${PROFILE:-release}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
source=$work/source
git clone --quiet "$(dirname "$0")/.." "$source"
cd "$work"

# The installs share compiled dependencies, and the example saves its model here.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$work/target}" TMPDIR="$work"
export MATURIN_PEP517_ARGS="--profile $profile"

# Runs a command, and demands that it prints the mean.
gives_the_mean() {
    way=$1
    shift
    output=$("$@")
    case $output in
        *0.75*) echo "ok: $way" ;;
        *) echo "$way printed: $output" >&2 && exit 1 ;;
    esac
}

depend_on() {
    way=$1
    shift
    rm -rf user && cargo new --quiet --vcs none user
    cargo add --quiet --manifest-path user/Cargo.toml onnxarray "$@"
    cp "$source/examples/mean_drop_outliers.rs" user/src/main.rs
    gives_the_mean "$way" cargo run --quiet --manifest-path user/Cargo.toml --profile "$profile"
}

cargo package --quiet --manifest-path "$source/Cargo.toml" --workspace
echo "ok: each crate builds from its package"
mkdir crate && tar -xzmf "$CARGO_TARGET_DIR"/package/onnxarray-[0-9]*.crate -C crate --strip-components 1
depend_on "the packaged crate" --path crate
depend_on "the crate from git" --git "file://$source"

python3 -m venv python
python/bin/pip install --quiet --disable-pip-version-check maturin numpy
python/bin/python -c "import numpy; numpy.save('x.npy', [-10, 0.5, 1, 5])"
cargo install --quiet --locked --root command --profile "$profile" --git "file://$source" onnxarray-cli
gives_the_mean "cargo install" command/bin/onnxarray run mean_drop_outliers.onnx --input x=x.npy

job="
import onnxarray as ox
x = ox.argument(shape=('N',), dtype=ox.float64)
model = ox.build({'x': x}, {'y': ox.mean(x[(x > -5) & (x < 5)])})
print(ox.Session(model).run({'x': [-10, 0.5, 1, 5]})['y'])"

pip_install() {
    python/bin/pip uninstall --quiet --yes onnxarray 2>/dev/null
    python/bin/pip install --quiet --disable-pip-version-check --no-cache-dir "$2"
    gives_the_mean "$1" env -u VIRTUAL_ENV -u PYTHONPATH python/bin/python -c "$job"
    gives_the_mean "its command" env -u VIRTUAL_ENV python/bin/onnxarray run mean_drop_outliers.onnx --input x=x.npy
}

(cd "$source" && ../python/bin/maturin build --quiet --profile "$profile" --out ../dist && ../python/bin/maturin sdist --out ../dist)
pip_install "the wheel" dist/onnxarray-*-abi3-*.whl
pip_install "the sdist" dist/onnxarray-*.tar.gz
pip_install "pip install from git" "git+file://$source"
