// The ref dialect. docs/ops.md is the specification; its rule labels (C1, ...)
// recur in the verifiers and the tests.

#ifndef REFOPS_DIALECT_REFOPS_TD
#define REFOPS_DIALECT_REFOPS_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ref_Dialect : Dialect {
  let name = "ref";
  let summary = "Matrix products and logical operations of edge runtimes";
  let cppNamespace = "::mlir::ref";
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::quant::QuantDialect",
    "::mlir::tensor::TensorDialect",
  ];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
}

def Ref_Activation : I32EnumAttr<"Activation", "clamp applied after the bias", [
    I32EnumAttrCase<"None", 0, "none">,
    I32EnumAttrCase<"Relu", 1, "relu">,
    I32EnumAttrCase<"Relu6", 2, "relu6">,
    I32EnumAttrCase<"ReluN1To1", 3, "relu_n1_to_1">]> {
  let cppNamespace = Ref_Dialect.cppNamespace;
  let genSpecializedAttr = 0;
}

def Ref_ActivationAttr : EnumAttr<Ref_Dialect, Ref_Activation, "activation"> {
  let assemblyFormat = "`<` $value `>`";
}

def Ref_LogicalKind : I32EnumAttr<"LogicalKind", "logical operation", [
    I32EnumAttrCase<"And", 0, "and">,
    I32EnumAttrCase<"Or", 1, "or">,
    I32EnumAttrCase<"Xor", 2, "xor">]> {
  let cppNamespace = Ref_Dialect.cppNamespace;
}

// Not speculatable: sizes that disagree at run time are a reported error.
class Ref_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ref_Dialect, mnemonic, traits # [
        NoMemoryEffect,
        InferShapedTypeOpAdaptor,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                  ["reifyResultShapes"]>]> {
  let hasVerifier = 1;
  let hasCanonicalizer = 1;
}

def Ref_BatchMatmulOp : Ref_Op<"batch_matmul"> {
  let summary = "Matrix product over broadcast batch axes";
  let description = [{
    Multiplies the matrices in the last two axes of `lhs` and `rhs`. With
    `channels_last` they are in the third- and second-last axes instead. Each
    operand may be transposed, or replaced by its adjugate.

    ```mlir
    %c = ref.batch_matmul %a, %b {transpose_rhs}
        : (tensor<12x8x64xf32>, tensor<12x9x64xf32>) -> tensor<12x8x9xf32>
    ```
  }];
  let arguments = (ins
    AnyRankedTensor:$lhs,
    AnyRankedTensor:$rhs,
    UnitAttr:$transpose_lhs,
    UnitAttr:$transpose_rhs,
    UnitAttr:$adjugate_lhs,
    UnitAttr:$adjugate_rhs,
    UnitAttr:$channels_last);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat =
      "$lhs `,` $rhs attr-dict `:` functional-type(operands, results)";
  let builders = [
    // Infers the result type. A quantized product must name its element type.
    OpBuilder<(ins "::mlir::Value":$lhs, "::mlir::Value":$rhs,
                   CArg<"const ::mlir::ref::BatchMatmulOptions &", "{}">:$options)>
  ];
}

def Ref_FullyConnectedOp : Ref_Op<"fully_connected"> {
  let summary = "Dense layer with an optional bias and activation";
  let description = [{
    Reads `input` as rows of K elements and computes
    `activation(input * weights + bias)`. The weights are `[K, N]`, or `[N, K]`
    with `transpose_weights`. The result is `[rows, N]`, or with `keep_dims`
    the input's shape with N as its last axis.

    ```mlir
    %y = ref.fully_connected %x, %w, %b {activation = #ref.activation<relu>}
        : (tensor<?x64xf32>, tensor<64x8xf32>, tensor<8xf32>) -> tensor<?x8xf32>
    ```
  }];
  let arguments = (ins
    AnyRankedTensor:$input,
    AnyRankedTensor:$weights,
    Optional<AnyRankedTensor>:$bias,
    UnitAttr:$transpose_weights,
    UnitAttr:$keep_dims,
    DefaultValuedOptionalAttr<Ref_ActivationAttr,
                              "::mlir::ref::Activation::None">:$activation);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $input `,` $weights (`,` $bias^)? attr-dict `:`
    functional-type(operands, results)
  }];
  let builders = [
    // Infers the result type. A quantized layer must name its element type.
    OpBuilder<(ins "::mlir::Value":$input, "::mlir::Value":$weights,
                   CArg<"::mlir::Value", "{}">:$bias,
                   CArg<"const ::mlir::ref::FullyConnectedOptions &", "{}">:$options)>
  ];
}

def Ref_LogicalBinaryOp : Ref_Op<"logical_binary", [Commutative]> {
  let summary = "Elementwise and, or, xor of broadcast boolean tensors";
  let description = [{
    ```mlir
    %m = ref.logical_binary and %p, %q
        : (tensor<4x1xi1>, tensor<5xi1>) -> tensor<4x5xi1>
    ```
  }];
  let arguments = (ins
    Ref_LogicalKind:$kind,
    RankedTensorOf<[I1]>:$lhs,
    RankedTensorOf<[I1]>:$rhs);
  let results = (outs RankedTensorOf<[I1]>:$result);
  let assemblyFormat =
      "$kind $lhs `,` $rhs attr-dict `:` functional-type(operands, results)";
  let builders = [
    // Infers the result type.
    OpBuilder<(ins "::mlir::ref::LogicalKind":$kind, "::mlir::Value":$lhs,
                   "::mlir::Value":$rhs)>
  ];
}

#endif // REFOPS_DIALECT_REFOPS_TD
