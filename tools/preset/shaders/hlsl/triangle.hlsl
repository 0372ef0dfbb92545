struct VSInput {
    [[vk::location(0)]] float3 Pos : POSITION0;
    [[vk::location(1)]] float3 Color : COLOR0;
};

struct VSOutput {
    float4 Pos : SV_POSITION;
    [[vk::location(0)]] float3 Color : COLOR0;
};

struct UBO { float4x4 projection; float4x4 view; float4x4 model; };
cbuffer ubo : register(b0) { UBO ubo; }

VSOutput VSMain(VSInput input) {
    VSOutput output;
    output.Pos = mul(ubo.projection, mul(ubo.view, mul(ubo.model, float4(input.Pos, 1.0))));
    output.Color = input.Color;
    return output;
}

float4 PSMain(VSOutput input) : SV_TARGET {
    return float4(input.Color, 1.0);
}
