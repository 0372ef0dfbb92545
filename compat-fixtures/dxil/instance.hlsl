float4 main(float4 position : POSITION, uint first : SV_StartInstanceLocation) : SV_Position {
    return position + sin(first);
}
