//! ONNX's wire format.
