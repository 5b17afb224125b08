"""What the name of a method says about the object that it is called on."""

from __future__ import annotations


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These change their object when the result is thrown away. pandas' `add` and `insert` differ so.
CHANGE_AS_STATEMENT = words("""
    append appendleft extend insert remove clear sort reverse update add discard resize fill put
    compile train eval step backward zero_grad load_state_dict load_weights set_params seed
    close seek write writelines writerow writerows
""")
CHANGE_ALWAYS = words("""
    pop popleft popitem setdefault partial_fit read readline readlines fetchone fetchall fetchmany
""")
# Fitting again starts afresh, so it changes the object without building on the last fit.
FIT = words("fit fit_transform fit_predict fit_resample")
CHANGE_FIRST_ARGUMENT = words("next shuffle heappush heappop heapify insort fill_diagonal setattr")

# Called for what they show or return. Any other method called as a statement may change things.
_LOOK = words("""
    head tail info describe sample value_counts unique nunique count sum mean median min max std
    var corr cov quantile mode any all idxmax idxmin argmax argmin round abs cumsum diff isna
    isnull notna notnull duplicated groupby agg aggregate apply map transform pivot pivot_table
    sort_values sort_index nlargest nsmallest query filter select select_dtypes drop dropna fillna
    drop_duplicates rename reindex reset_index set_index astype merge join stack unstack melt
    transpose reshape ravel flatten dot tolist item copy keys values items get index format split
    strip lower upper replace find startswith endswith plot hist boxplot show display summary
    predict predict_proba score evaluate get_params savefig save memory_usage most_common glimpse
    collect assign resample rolling equals
""")

# Attributes of a table that stand for all of it, not for one column.
WHOLE = words("loc iloc at iat values T columns index shape size dtypes ndim empty flat data")

CONTAINERS = words("list dict set sorted tolist split deque Counter defaultdict OrderedDict")
ITERATORS = words("""
    iter map filter zip enumerate reversed open reader DictReader finditer iglob iterrows
    itertuples chain islice scandir iterdir
""")

# Arguments that choose how fast or how loudly a thing is done, or how it looks.
INCIDENTAL = words("""
    verbose n_jobs copy inplace infer_datetime_format presort precompute_distances cache_size
    warn_bad_lines convert_float mangle_dupe_cols date_parser fastpath use_line_collection
    papertype frameon quality hold warn shade_lowest stat_func debug iid print_changed_only
    encoding engine low_memory disp
""")


def only_looks(method: str) -> bool:
    return method in _LOOK or method.startswith(("to_", "get_", "is_", "print", "plot", "show"))
