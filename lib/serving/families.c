/* What a family's files leave out: the defaults of its class in Hugging Face Transformers, and how its layers are
 * built. Keys that start with an underscore are for the latter:
 *
 *   _plain_mlp    MLPs have two matrices, and are 4 times the hidden size unless stated
 *   _positions    positions are learned, and there is no rotary table
 *   _no_rotary    nor is there one here
 *   _one_part     a layer is a mixer or an MLP, never both
 *   _recurrent    layers are recurrent unless a key says otherwise; _parallel: each has attention too
 *   _chunks       attention_chunk_size applies
 *   _dense_too    the ordinary MLP stays beside the experts
 *   _halves       the stated MLP width counts the gate too
 */
#include "serving/config.h"

#define UNTIED "tie_word_embeddings: false, "
#define PLAIN "_plain_mlp: true, "
#define QWEN UNTIED "use_sliding_window: false, max_window_layers: 28, vocab_size: 151936, "
#define SEVEN_B "hidden_size: 4096, num_hidden_layers: 32, num_attention_heads: 32, vocab_size: 32000, "
#define GEMMA                                                                                                          \
    "hidden_size: 2304, intermediate_size: 9216, num_attention_heads: 8, num_key_value_heads: 4, head_dim: 256, "
#define MAMBA "_recurrent: true, _no_rotary: true, "

static const struct family {
    const char *types; /* each between spaces */
    const char *defaults;
} FAMILIES[] = {
    {" llama ", "{" UNTIED SEVEN_B "intermediate_size: 11008, max_position_embeddings: 2048}"},
    {" mistral ", "{" UNTIED SEVEN_B "intermediate_size: 14336, num_key_value_heads: 8, sliding_window: 4096}"},
    {" mixtral ministral ministral3 phi3 phi4_multimodal phi4mm phimoe granite granitemoe granitemoeshared olmo olmo2 "
     "olmo3 olmoe "
     "flex_olmo stablelm stablelm_epoch internlm internlm2 internlm3 baichuan yi Yi exaone glm glm4 glm4_moe "
     "glm4_moe_lite "
     "glm4v_text glm4v_moe_text glm_moe_dsa deepseek deepseek_v2 deepseek_v3 deepseek_v32 kimi_k2 kimi_linear mimo "
     "minimax minimax_text_01 minimax_m1 minimax_m2 "
     "gpt_oss seed_oss helium solar solar_open hyperclovax nemotron-nas nemotron_nas deci chatglm dbrx "
     "mllama_text_model dots1 ",
     "{" UNTIED "}"},
    {" cohere ernie4_5 ernie4_5_moe minicpm minicpm3 lfm2 lfm2_moe ", "{}"},
    {" mimo_v2_flash ", "{" UNTIED "swa_num_key_value_heads: 8}"},
    {" smollm3 ", "{use_sliding_window: false}"},
    {" cohere2 ", "{sliding_window: 4096, sliding_window_pattern: 4}"},
    {" exaone4 exaone_moe ", "{" UNTIED "sliding_window_pattern: 4}"},
    {" qwen ", "{" UNTIED "_halves: true}"},
    {" qwen2 qwen2_moe qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text qwen3_moe qwen3_vl_moe_text ", "{" QWEN "}"},
    {" qwen3 qwen3_vl_text ", "{" QWEN "head_dim: 128}"},
    {" qwen3_next qwen3_5_text qwen3_5_moe_text ",
     "{" QWEN "attn_output_gate: true, full_attention_interval: 4, head_dim: 256}"},
    {" gemma ", "{head_dim: 256, vocab_size: 256000}"},
    {" gemma2 vaultgemma ", "{" GEMMA "vocab_size: 256000, sliding_window: 4096, sliding_window_pattern: 2}"},
    {" gemma3_text ",
     "{" GEMMA "vocab_size: 262208, num_hidden_layers: 26, sliding_window: 4096, sliding_window_pattern: 6, "
     "max_position_embeddings: 131072}"},
    {" gemma3n_text gemma4_text gemma4_unified_text ", "{" GEMMA "sliding_window_pattern: 6, _dense_too: true}"},
    {" llama4_text ",
     "{" UNTIED "_chunks: true, attention_chunk_size: 8192, no_rope_layer_interval: 4, n_shared_experts: 1, "
     "head_dim: 128}"},
    {" gpt2 gpt-sw3 gpt_neo opt ", "{" PLAIN "_positions: true}"},
    {" gpt_bigcode ", "{" PLAIN "_positions: true, multi_query: true}"},
    {" bloom mpt ", "{" PLAIN "_no_rotary: true}"},
    {" falcon RefinedWebModel ", "{" PLAIN "multi_query: true}"},
    {" RefinedWeb starcoder2 ", "{" PLAIN "}"},
    {" gptj gpt_neox codegen phi phi-msft persimmon nemotron arcee apertus ", "{" PLAIN UNTIED "}"},
    {" jamba ", "{" UNTIED "_no_rotary: true, attn_layer_period: 8, attn_layer_offset: 4, expert_layer_period: 2, "
                "expert_layer_offset: 1}"},
    {" nemotron_h ", "{" PLAIN UNTIED "_one_part: true, _no_rotary: true}"},
    {" bamba granitemoehybrid ", "{" UNTIED MAMBA "}"},
    {" falcon_h1 ", "{" UNTIED "_parallel: true}"},
    {" mamba falcon_mamba ", "{" MAMBA "_one_part: true}"},
    {" mamba2 ", "{" UNTIED MAMBA "_one_part: true, n_groups: 8}"},
};

const char *gpuperf_priv_family_defaults(const char *model_type)
{
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        if (gpuperf_priv_lists_word(FAMILIES[i].types, model_type))
            return FAMILIES[i].defaults;
    }
    return NULL;
}
