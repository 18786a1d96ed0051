// The compiler's own form of a product. It is no part of the `ref` dialect, and
// may change with any release.

include "mlir/Dialect/Linalg/IR/LinalgInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def GraphDialect : Dialect {
  let name = "ref_graph";
  let cppNamespace = "::mlir::ref";
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

def ProductOp : Op<GraphDialect, "product", [
    AttrSizedOperandSegments,
    SingleBlockImplicitTerminator<"::mlir::linalg::YieldOp">,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DestinationStyleOpInterface,
    LinalgStructuredInterface,
    ReifyRankedShapedTypeOpInterface]> {
  let summary = "A batch of matrix products, and what follows each sum";
  let description = [{
    The loops are (batch..., m, n, k), and each operand has a map from them, as
    in linalg. The region is the epilogue. It runs once for each element of the
    results, and its one `ref_graph.sum` stands for the whole sum over k.

    A convolution has `taps` more loops in front, which are summed over like k.
    If it is depthwise, its lhs runs along n too.

    With `packed`, the rhs is laid out as IR/PanelLayout.h says.
  }];

  let arguments = (ins Variadic<AnyType>:$inputs, Variadic<AnyShaped>:$outputs,
                       AffineMapArrayAttr:$indexing_maps, UnitAttr:$packed,
                       DefaultValuedOptionalAttr<I32Attr, "0">:$taps);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    attr-dict `ins` `(` $inputs `:` type($inputs) `)`
    `outs` `(` $outputs `:` type($outputs) `)` $region (`->` type($results)^)?
  }];
  let hasRegionVerifier = 1;

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }
    SmallVector<utils::IteratorType> getIteratorTypesArray();
    bool hasIndexSemantics() { return false; }
    std::string getLibraryCallName() { return {}; }
    static std::function<void(ImplicitLocOpBuilder &, Block &,
                              ArrayRef<NamedAttribute>,
                              function_ref<InFlightDiagnostic()>)>
    getRegionBuilder() { return nullptr; }
    LogicalResult reifyResultShapes(OpBuilder &b,
                                    ReifiedRankedShapedTypeDims &shapes) {
      return cast<linalg::LinalgOp>(getOperation()).reifyResultShapes(b, shapes);
    }
  }];
}

// Not pure, so that it stays where an epilogue folds to a constant.
def SumOp : Op<GraphDialect, "sum", [
    AttrSizedOperandSegments, HasParent<"ProductOp">]> {
  let summary = "The sum over k of (lhs - lhs_zero) * (rhs - rhs_zero)";
  let description = [{
    Each of the four is an argument of the product's region, and is widened to
    the sum's type first. `repack` is false where the rhs is the same as when
    the product last ran, so that the panels packed then still serve. Where the
    product is a slice of another, `all_rows` is how many rows that one has.
    With `any_nan`, no caller sees which NaN the product gives. Where `is_read`
    is false for a row, the epilogue ignores its sums.

    With `block_size`, the rhs is one constant matrix of bytes in blocks along
    k, as in IR/Blocks.h. Until it is packed, `scales` and `zeros` hold an
    element for each column and block, `strides` apart. A zero point of -1 is
    a matter of signs, and only others take `zero_bytes`. With `stored`, the
    rhs is a mere splat of zeros, which takes no memory. The weights are then
    those rows of a `format` of IR/BlockFormat.h, or else those pairs of
    nibbles with `flip` xored in. The lhs may be bytes too, with a scale for
    each block and a sum for each of the finest.
  }];

  let arguments = (ins AnyType:$lhs, AnyType:$rhs, Optional<AnyType>:$lhs_zero,
                       Optional<AnyType>:$rhs_zero, Optional<I1>:$repack,
                       Optional<Index>:$all_rows,
                       Optional<F32>:$lhs_scale, Optional<F32>:$lhs_sum,
                       Optional<I1>:$is_read,
                       UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned,
                       OptionalAttr<I64Attr>:$block_size, UnitAttr:$nibbles,
                       UnitAttr:$half_scales, OptionalAttr<I64Attr>:$zero_bytes,
                       OptionalAttr<StrAttr>:$format, UnitAttr:$any_nan,
                       OptionalAttr<ElementsAttr>:$scales,
                       OptionalAttr<ElementsAttr>:$zeros,
                       OptionalAttr<ElementsAttr>:$stored,
                       OptionalAttr<I64Attr>:$flip,
                       OptionalAttr<DenseI64ArrayAttr>:$strides);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $lhs (`minus` $lhs_zero^)? `,` $rhs (`minus` $rhs_zero^)?
    (`repack` $repack^)? (`of` $all_rows^)? (`scale` $lhs_scale^)?
    (`sum` $lhs_sum^)? (`if` $is_read^)? attr-dict `:` type($lhs)
    (`minus` type($lhs_zero)^)? `,` type($rhs) (`minus` type($rhs_zero)^)?
    `->` type($result)
  }];
}

def WindowsOp : Op<GraphDialect, "windows", [
    Pure,
    DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                              ["reifyResultShapes"]>]> {
  let summary = "A view whose elements may overlap";
  let description = [{
    The linear `map` takes a position in the result to one in the source.
    Nothing is copied: on buffers, the view is a matter of strides.
  }];
  let arguments = (ins AnyShaped:$source, Variadic<Index>:$dynamic_sizes,
                       AffineMapAttr:$map);
  let results = (outs AnyShaped:$result);
  let assemblyFormat = [{
    $source `[` $dynamic_sizes `]` attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
}
