"""The `onnx` package's side of tests/proto.rs."""

import sys
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from onnx import TensorProto, helper, numpy_helper


def wire_facts(scope, prefix=""):
    """Yield all that a file or a message says about names and encoding."""
    for enum in scope.enum_type:
        yield from ((prefix + enum.name, value.name, value.number) for value in enum.value)
    for message in scope.nested_type if prefix else scope.message_type:
        name = prefix + message.name
        yield from ((name, "reserved", r.start, r.end) for r in message.reserved_range)
        for field in message.field:
            in_oneof = field.HasField("oneof_index")
            oneof = message.oneof_decl[field.oneof_index].name if in_oneof else None
            encoding = field.number, field.label, field.type, field.options.packed
            yield name, field.name, *encoding, field.type_name, field.default_value, oneof
        yield from wire_facts(message, name + ".")


def compare_schema(path):
    our_files = FileDescriptorSet.FromString(path.read_bytes()).file
    their_files = [
        FileDescriptorProto.FromString(message.DESCRIPTOR.file.serialized_pb)
        for message in (onnx.ModelProto, onnx.SequenceProto)
    ]
    ours, theirs = (
        {fact for file in files for fact in wire_facts(file)} for files in (our_files, their_files)
    )
    assert theirs
    assert ours == theirs, f"missing: {theirs - ours}\nextra: {ours - theirs}"


def realistic_model():
    """A model with a function, a sparse tensor, a sequence of maps, weights and metadata."""
    opsets = [helper.make_opsetid("", 21)]
    double = helper.make_function(
        "local", "Double", ["a"], ["b"], [helper.make_node("Add", ["a", "a"], ["b"])], opsets
    )
    sparse = helper.make_sparse_tensor(
        helper.make_tensor("sparse", TensorProto.FLOAT, [2], [-0.0, np.nan]),
        helper.make_tensor("positions", TensorProto.INT64, [2], [1, 5]),
        [2, 3],
    )
    score = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    scores = helper.make_sequence_type_proto(helper.make_map_type_proto(TensorProto.STRING, score))
    nodes = [
        helper.make_node("MatMul", ["x", "weights"], ["product"]),
        helper.make_node("Double", ["product"], ["doubled"], domain="local"),
        helper.make_node(
            "ZipMap", ["doubled"], ["y"], domain="ai.onnx.ml", classlabels_strings=["ja", "né"]
        ),
    ]
    graph = helper.make_graph(
        nodes,
        "main",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N", 3])],
        [helper.make_value_info("y", scores)],
        [numpy_helper.from_array(np.ones((3, 2), np.float32), "weights")],
        sparse_initializer=[sparse],
    )
    opsets += [helper.make_opsetid("local", 1), helper.make_opsetid("ai.onnx.ml", 4)]
    model = helper.make_model(graph, opset_imports=opsets, functions=[double])
    helper.set_model_props(model, {"licence": "CC0", "": ""})
    onnx.checker.check_model(model)
    return model


def fill(message, seen):
    """Set every field. Only a type's first message is descended into, which ends the recursion."""
    first = message.DESCRIPTOR.full_name not in seen
    seen.add(message.DESCRIPTOR.full_name)
    for field in message.DESCRIPTOR.fields:
        slot = getattr(message, field.name)
        if field.message_type:
            if first:
                fill(slot.add() if field.is_repeated else slot, seen)
            continue
        samples = {field.TYPE_STRING: "é\0", field.TYPE_BYTES: b"\xff", field.TYPE_ENUM: 1}
        sample = samples.get(field.type, 2**63 if field.type == field.TYPE_UINT64 else -3)
        if field.is_repeated:
            slot.extend([sample, sample])
        else:
            setattr(message, field.name, sample)
    return message


def write_models(folder):
    onnx.save(
        realistic_model(), folder / "realistic.onnx", save_as_external_data=True, size_threshold=0
    )
    (folder / "every_field.onnx").write_bytes(fill(onnx.ModelProto(), set()).SerializeToString())


def encode_again(path):
    path.write_bytes(onnx.ModelProto.FromString(path.read_bytes()).SerializeToString())


if __name__ == "__main__":
    command, path = sys.argv[1:]
    commands = {
        "compare-schema": compare_schema,
        "write-models": write_models,
        "encode-again": encode_again,
    }
    commands[command](Path(path))
