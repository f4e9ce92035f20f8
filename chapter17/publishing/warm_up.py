"""Fill Numba's cache, so that a student's first fit need not. Set-up and `lab` run this."""

import chapter17 as ch

if __name__ == "__main__":
    model = ch.model("Reaction ~ Days + (Days | Subject)", ch.load("sleepstudy"))
    ch.fit(model, seed=1, cores=1).loo(by="group")
