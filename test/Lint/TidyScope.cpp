// Keeps clang-tidy, which loads this, from walking the system's headers. It
// reports nothing in them, yet would read back all of the precompiled MLIR for
// each file, and that takes several times as long as the checks.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

struct NarrowScope : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) final {
    std::vector<Decl *> ours;
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls())
      if (!context.getSourceManager().isInSystemHeader(decl->getLocation()))
        ours.push_back(decl);
    context.setTraversalScope(ours);
  }
};

struct TidyScope : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) final {
    return std::make_unique<NarrowScope>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) final {
    return true;
  }
  ActionType getActionType() final { return AddBeforeMainAction; }
};

} // namespace

static FrontendPluginRegistry::Add<TidyScope>
    registration("tidy-scope", "Skip the system's headers");
