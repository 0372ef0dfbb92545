struct VS_INPUT { float2 pos : POSITION0; float2 uv : TEXCOORD0; float4 color : COLOR0; };
struct PS_INPUT { float4 pos : SV_POSITION; float2 uv : TEXCOORD0; float4 color : COLOR0; };

struct PushConsts { float2 scale; float2 offset; };
[[vk::push_constant]] PushConsts pushConsts;
Texture2D g_texture : register(t0);
SamplerState g_sampler : register(s0);

PS_INPUT VSMain(VS_INPUT input) {
    PS_INPUT output;
    output.pos = float4(input.pos * pushConsts.scale + pushConsts.offset, 0.0, 1.0);
    output.uv = input.uv;
    output.color = input.color;
    return output;
}

float4 PSMain(PS_INPUT input) : SV_TARGET {
    return g_texture.Sample(g_sampler, input.uv) * input.color;
}
