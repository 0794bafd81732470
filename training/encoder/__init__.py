"""The recipe for Drawbar's injection classifier. Run it with `python -m encoder`."""
