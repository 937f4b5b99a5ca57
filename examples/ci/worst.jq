# The five sites with the most excess: bankcheck FILE | jq -r -f worst.jq
[.results[].sites[] | select(.excess > 0)]
| sort_by(-.excess)[:5][]
| "\(.file):\(.line): \(.name): \(.excess) excess \(.unit)s"
