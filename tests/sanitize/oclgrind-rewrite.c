/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preloaded to rewrite, before a kernel is interpreted, the instructions that
 * Oclgrind 21.10 misreads. */
#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <string.h>

/* The constructor oclgrind::InterpreterCache (llvm::Function *). */
#define NEW_CACHE "_ZN8oclgrind16InterpreterCacheC1EPN4llvm8FunctionE"

void new_cache (void *cache, LLVMValueRef kernel) __asm__(NEW_CACHE);

/* The check of uninitialized values takes a shuffle's operands to be as long as
 * its result, and crashes on a swizzle such as .hi. */
static void
spell_out (LLVMBuilderRef builder, LLVMValueRef shuffle)
{
  LLVMTypeRef type = LLVMTypeOf (shuffle);
  LLVMTypeRef index = LLVMInt32TypeInContext (LLVMGetTypeContext (type));
  unsigned length =
      LLVMGetVectorSize (LLVMTypeOf (LLVMGetOperand (shuffle, 0)));
  LLVMValueRef result = LLVMGetUndef (type);

  LLVMPositionBuilderBefore (builder, shuffle);
  for (unsigned i = 0; i < LLVMGetVectorSize (type); i++) {
    int source = LLVMGetMaskValue (shuffle, i);

    if (source == LLVMGetUndefMaskElem ())
      continue;

    LLVMValueRef lane = LLVMBuildExtractElement (builder,
        LLVMGetOperand (shuffle, source / length),
        LLVMConstInt (index, source % length, 0), "");
    result = LLVMBuildInsertElement (
        builder, result, lane, LLVMConstInt (index, i, 0), "");
  }
  LLVMReplaceAllUsesWith (shuffle, result);
  LLVMInstructionEraseFromParent (shuffle);
}

/* The min and max of a vector of integers and a scalar read past the scalar. */
static void
widen_bound (LLVMBuilderRef builder, LLVMValueRef call)
{
  LLVMTypeRef type = LLVMTypeOf (call);
  LLVMTypeRef index = LLVMInt32TypeInContext (LLVMGetTypeContext (type));
  size_t length;
  const char *name = LLVMGetValueName2 (LLVMGetCalledValue (call), &length);

  if (strncmp (name, "_Z3minDv", 8) != 0 && strncmp (name, "_Z3maxDv", 8) != 0)
    return;

  LLVMValueRef bound = LLVMGetOperand (call, 1), lanes = LLVMGetUndef (type);
  if (LLVMTypeOf (bound) == type)
    return;
  LLVMPositionBuilderBefore (builder, call);
  for (unsigned i = 0; i < LLVMGetVectorSize (type); i++)
    lanes = LLVMBuildInsertElement (
        builder, lanes, bound, LLVMConstInt (index, i, 0), "");
  LLVMSetOperand (call, 1, lanes);
}

static void
rewrite (LLVMBuilderRef builder, LLVMValueRef function)
{
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock (function); block;
       block = LLVMGetNextBasicBlock (block)) {
    for (LLVMValueRef next = LLVMGetFirstInstruction (block); next;) {
      LLVMValueRef instruction = next;

      next = LLVMGetNextInstruction (instruction);
      if (LLVMIsAShuffleVectorInst (instruction))
        spell_out (builder, instruction);
      else if (LLVMIsACallInst (instruction))
        widen_bound (builder, instruction);
    }
  }
}

void
new_cache (void *cache, LLVMValueRef kernel)
{
  void *library = dlopen ("liboclgrind-21.10.so", RTLD_LAZY | RTLD_NOLOAD);
  __typeof__ (new_cache) *construct = dlsym (library, NEW_CACHE);
  LLVMModuleRef module = LLVMGetGlobalParent (kernel);
  LLVMBuilderRef builder =
      LLVMCreateBuilderInContext (LLVMGetModuleContext (module));

  for (LLVMValueRef function = LLVMGetFirstFunction (module); function;
       function = LLVMGetNextFunction (function))
    rewrite (builder, function);
  LLVMDisposeBuilder (builder);
  construct (cache, kernel);
}
