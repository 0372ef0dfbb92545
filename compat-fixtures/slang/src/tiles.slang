module tiles;

// Arithmetic on a generic value becomes `constexprAdd`, whose ID Slang has changed.
public struct Tile<let N : int>
{
    public int edges[N + 1];
}

public int lastEdge<let N : int>(Tile<N> tile)
{
    return tile.edges[N];
}
